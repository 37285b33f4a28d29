package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"siterelay/relay/event"
	"siterelay/relay/retry"
	"siterelay/relay/trade"
	"siterelay/rtc/wire"
)

const (
	tickEvery      = 200 * time.Millisecond
	connectTimeout = 8 * time.Second
	minBackoff     = 250 * time.Millisecond
	maxBackoff     = 10 * time.Second
	// steadyAfter is how long a connection must last for the back-off to start over.
	steadyAfter = 10 * time.Second
)

var errSilent = fmt.Errorf("the gateway has said nothing for %s", StaleAfter)

// Transport is a way to reach the gateway.
type Transport string

// The transports. Auto tries WebRTC on every connect, and takes a WebSocket when WebRTC does not get through.
const (
	Auto      Transport = ""
	WebRTC    Transport = "webrtc"
	WebSocket Transport = "websocket"
)

// Options adjust a Client. The zero value works.
type Options struct {
	Transport Transport
	// Site has a hub connect the client straight to one of its sites. It implies WebRTC.
	Site     string
	Compress bool
	// SkipTrade leaves the verdicts unasked for.
	SkipTrade bool
	// OnUpdate is called from Run's goroutine after each change. While it runs, nothing is acknowledged.
	// It may call any method of the Client but Command.
	OnUpdate func(Update)
}

// Update is a change of state, of status, of notices, of verdicts or of who is typing.
type Update struct {
	Status Status
	// Err is why the last connection ended or failed. It is nil while connected.
	Err       error
	Transport Transport
	// Welcome is set once for each connection.
	Welcome *wire.Welcome
	Notices []wire.Notice
	Leases  []wire.Lease
	// Applied, Snapshot and Replayed are those of a Step.
	Applied  []event.Event
	Snapshot string
	Replayed *Replay
	// Unconfirmed and Confirmed list the devices that joined and left the unconfirmed set: see Client.Unconfirmed.
	Unconfirmed, Confirmed []string
	// Trade and TradeCurrent are as Client.Trade gives them. TradeChanged says whether they may differ from the last Update's.
	Trade                      []trade.Row
	TradeCurrent, TradeChanged bool
}

// ClosingError is a connection's end with the gateway's reason.
type ClosingError struct{ wire.Closing }

func (e *ClosingError) Error() string {
	if e.Message != "" {
		return fmt.Sprintf("the gateway closed the connection (%s): %s", e.Reason, e.Message)
	}
	return fmt.Sprintf("the gateway closed the connection (%s)", e.Reason)
}

// Client keeps a copy of a gateway's state. Its methods are safe for concurrent use.
type Client struct {
	options Options
	dial    func(context.Context) (*Conn, Transport, error)
	started time.Time
	// stopped ends when Run returns, with its error as the cause.
	stopped context.Context
	stop    context.CancelCauseFunc
	// last has the status, notices, leases and verdicts of the last Update. It belongs to Run's goroutine.
	last Update

	mu       sync.Mutex
	core     Core
	conn     *Conn // nil unless welcomed
	commands []*command
}

// New makes a Client. Nothing happens until Run.
func New(gateway *Gateway, options Options) *Client {
	c := &Client{options: options, started: time.Now(), core: Core{Compress: options.Compress, SkipTrade: options.SkipTrade}}
	c.stopped, c.stop = context.WithCancelCause(context.Background())
	c.dial = func(ctx context.Context) (*Conn, Transport, error) { return dial(ctx, gateway, options) }
	return c
}

// dial connects by the transport that the options ask for, and says which it used.
func dial(ctx context.Context, gateway *Gateway, options Options) (*Conn, Transport, error) {
	throughHub := options.Site != ""
	if options.Transport != WebSocket || throughHub {
		timeout := connectTimeout
		if throughHub {
			timeout *= 2 // both ends may wait for STUN and TURN, and there is nothing to fall back to
		}
		attempt, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		conn, err := gateway.DialWebRTC(attempt, options.Site)
		mayFallBack := options.Transport != WebRTC && !throughHub
		if !mayFallBack || !errors.Is(err, ErrNoPeerRoute) {
			return conn, WebRTC, err
		}
	}
	attempt, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := gateway.DialWebSocket(attempt)
	return conn, WebSocket, err
}

// Run connects, and reconnects with jittered back-off. Call it once. It returns nil when ctx ends,
// and an error when trying again cannot help: a refused or revoked token, or the wrong certificate.
func (c *Client) Run(ctx context.Context) (err error) {
	defer func() { c.stop(errors.Join(ErrClosed, err)) }()
	backoff := retry.Backoff{First: minBackoff, Max: maxBackoff, Jitter: 0.5}
	failures := 0
	for number := 1; ; number++ {
		conn, transport, err := c.dial(ctx)
		if err == nil {
			began := time.Now()
			err = c.follow(ctx, number, conn, transport)
			if time.Since(began) >= steadyAfter {
				failures = 0
			}
		}
		if ctx.Err() == nil && (conn != nil || !isFinal(err)) {
			c.publish(Step{}, transport, err) // before closing, which can take a while on a dead link
		}
		if conn != nil {
			conn.Close()
		}
		if isFinal(err) {
			return err
		}
		failures++
		wait := backoff.Wait(failures)
		if refused, ok := errors.AsType[*HTTPError](err); ok {
			wait += min(refused.RetryAfter, time.Minute)
		}
		if !retry.Sleep(ctx, wait) {
			return nil
		}
	}
}

// isFinal reports whether connecting again cannot help.
func isFinal(err error) bool {
	if closing, ok := errors.AsType[*ClosingError](err); ok {
		return !closing.Retry
	}
	if refused, ok := errors.AsType[*HTTPError](err); ok {
		return !refused.Temporary()
	}
	return errors.Is(err, ErrWrongCertificate) || errors.Is(err, errUntrusted)
}

// follow serves one connection until it ends.
func (c *Client) follow(ctx context.Context, number int, conn *Conn, transport Transport) error {
	defer func() {
		c.mu.Lock()
		c.core.Closed(number)
		c.conn = nil
		c.mu.Unlock()
	}()
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	welcomeBy := c.now() + StaleAfter
	for {
		var frame Frame
		var err error
		select {
		case frame = <-conn.inbox:
		case <-conn.ended.Done():
			frame, err = conn.Receive(ctx)
		case <-ctx.Done():
			err = ctx.Err()
		case <-ticker.C:
			if len(conn.inbox) == 0 && c.now() >= welcomeBy && c.silent() {
				err = errSilent
			}
		}
		if err != nil {
			return err
		}
		step := c.receive(number, conn, frame)
		if step.Closing != nil {
			return &ClosingError{*step.Closing}
		}
		for _, message := range step.Send {
			if err := conn.Send(message); err != nil {
				conn.end(err) // a "closing" may still be waiting in the inbox
			}
		}
		c.publish(step, transport, nil)
	}
}

// receive gives the core a frame, or a tick if the frame is empty.
func (c *Client) receive(number int, conn *Conn, frame Frame) Step {
	message, err := frame.JSON()
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil || message == nil {
		return c.core.Tick(c.now())
	}
	step := c.core.Receive(number, message, c.now())
	if step.Welcome != nil {
		c.conn = conn
		for _, waiting := range c.commands {
			waiting.sends++
			step.Send = append(step.Send, waiting.message)
		}
	}
	if step.Result != nil {
		c.deliverResult(*step.Result)
	}
	return step
}

// publish calls OnUpdate, if there is anything new to tell.
func (c *Client) publish(step Step, transport Transport, err error) {
	if c.options.OnUpdate == nil {
		return
	}
	c.mu.Lock()
	now := c.now()
	update := Update{
		Status:      c.core.Status(now),
		Err:         err,
		Transport:   transport,
		Welcome:     step.Welcome,
		Notices:     c.core.Notices(),
		Leases:      c.core.Leases(now),
		Applied:     step.Applied,
		Snapshot:    step.Snapshot,
		Replayed:    step.Replayed,
		Unconfirmed: step.Unconfirmed,
		Confirmed:   step.Confirmed,
	}
	update.Trade, update.TradeCurrent = c.core.Trade(now)
	c.mu.Unlock()
	update.TradeChanged = !sameRows(update.Trade, c.last.Trade) || update.TradeCurrent != c.last.TradeCurrent
	unchanged := update.Status == c.last.Status && !update.TradeChanged &&
		slices.Equal(update.Notices, c.last.Notices) &&
		slices.Equal(update.Leases, c.last.Leases)
	if err != nil || step.changedState() || !unchanged {
		c.last = Update{Status: update.Status, Notices: update.Notices, Leases: update.Leases}
		c.last.Trade, c.last.TradeCurrent = update.Trade, update.TradeCurrent
		c.options.OnUpdate(update)
	}
}

// sameRows compares by identity, since the core gives the same slice until it changes.
func sameRows(a, b []trade.Row) bool {
	return (a == nil) == (b == nil) && len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}

func (c *Client) now() time.Duration { return time.Since(c.started) }

func (c *Client) silent() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.core.Silent(c.now())
}

// Unconfirmed lists the devices whose state is only what was stored, sorted. None of them may be shown as current.
// It is complete while the status is Live. Called from OnUpdate, it matches State.
func (c *Client) Unconfirmed() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.core.Unconfirmed()
}

// State gives the latest event of each entity, the cursor that they reflect, and how far to trust them.
func (c *Client) State() ([]event.Event, event.Cursor, Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.core.State(), c.core.Cursor(), c.core.Status(c.now())
}

// Trade gives the verdicts on trade, worst first, and whether they are current. They are not while the status is not Live,
// or fresh rows have yet to come, and then every one is unknown. It gives nil before the first rows, and for a gateway
// that sends none, whose Welcome has no Trade. The caller must not change the rows.
func (c *Client) Trade() (rows []trade.Row, current bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.core.Trade(c.now())
}
