package session

import (
	"context"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"siterelay/relay/event"
	"siterelay/relay/tokens"
	"siterelay/relay/visible"
	"siterelay/rtc/wire"
)

// Pipe is one channel to the client.
type Pipe interface {
	// Send queues a message and never blocks. It must not change data, which sessions share.
	Send(data []byte, binary bool) error
	// Buffered is how many bytes have been queued and have not yet reached the client.
	Buffered() int
}

// LowWater is the level of Buffered at which the status pipe's owner calls Wake.
const LowWater = 32 << 10

// Client is who is at the other end. It comes from the token and the transport, never from a message.
type Client struct {
	Actor string
	// Scope picks the events that the client is sent. Its cursor moves past the rest.
	Scope     tokens.Scope
	Transport string
	Address   string
	// Get, when set, answers the GET requests that this client sends over the status channel.
	Get func(ctx context.Context, path string) Reply
}

// Gone is why a session ends when its transport does. No closing message is sent.
const Gone = "gone"

// Session is one connection. Its exported methods are safe for concurrent use.
// The fields below mu, and so most unexported methods, need mu to be held.
type Session struct {
	group  *Group
	id     uint64
	client Client
	// viewKey is the scope's. It ends every epoch that the client is given.
	viewKey        string
	view           visible.View
	status, typing Pipe
	openedAt       int64
	// sampleDraw is from 0 to 1, and decides whether this connection is in the typing sample.
	sampleDraw float64
	wake       chan struct{}

	typingIn      typingIn
	droppedTyping atomic.Int64
	followsTrade  atomic.Bool

	mu sync.Mutex
	// closed is why the session ended, and empty while it is open.
	closed string
	stream
	window
	unconfirmed unconfirmedSent
	trade       tradeSent
	heartbeat   heartbeatState
	typingOut   typingOut
	gets        []*get
	commands    commandQueue
	messages    *rate.Limiter
	counts      Counts
}

// Open sends the welcome. The caller then calls Run, and passes on what arrives.
func (g *Group) Open(client Client, status, typing Pipe) *Session {
	perSecond := g.options.MessagesPerSecond
	s := &Session{
		group:      g,
		client:     client,
		viewKey:    client.Scope.ViewKey(),
		view:       visible.To(client.Scope, g.options.Relay),
		status:     status,
		typing:     typing,
		openedAt:   g.clock(),
		sampleDraw: rand.Float64(),
		wake:       make(chan struct{}, 1),
		typingIn:   typingIn{limiter: rate.NewLimiter(typingPerSecond, typingBurst)},
		stream:     stream{requests: rate.NewLimiter(requestsPerSecond, requestBurst)},
		messages:   rate.NewLimiter(rate.Limit(perSecond), 2*perSecond),
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	g.add(s)
	s.welcome()
	return s
}

// Wake has Run look again at what can be sent.
func (s *Session) Wake() { signal(s.wake) }

// Run drives the session until it is closed, and gives the reason. When ctx ends, that is a shutdown.
func (s *Session) Run(ctx context.Context) string {
	var workers sync.WaitGroup
	defer workers.Wait()
	workCtx, stopWork := context.WithCancel(ctx)
	defer stopWork()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		timer.Reset(s.Step())
		if closed := s.Closed(); closed != "" {
			return closed
		}
		for _, answer := range s.startGets(workCtx) {
			workers.Go(answer)
		}
		for _, work := range s.startLanes(workCtx) {
			workers.Go(work)
		}
		select {
		case <-s.wake:
		case <-timer.C:
		case <-ctx.Done():
			s.Close(wire.Shutdown, "")
		}
	}
}

// Step sends all that is due, status first, and gives the time until something may be due without a Wake.
// Run calls it, and so does the simulation, which needs a fixed order.
func (s *Session) Step() time.Duration {
	defer s.recoverPanic()
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.group.clock()
	s.group.releaseIfFrozen(now)
	// Read first, so that all that was released before these notices is sent before them.
	notices := s.group.notices.Load()
	s.warnIfStale(now, notices)
	statusDue := s.sendStatus(now)
	stallDue := s.closeIfStalled(now)
	heartbeatDue := s.sendHeartbeat(now, notices)
	leasesDue := s.sendLeases(now)
	repliesDue := s.sendReplies(now)
	due := min(statusDue, stallDue, heartbeatDue, leasesDue, repliesDue)
	return time.Duration(due-now) * time.Millisecond
}

// recoverPanic is deferred around everything that a client can cause, so that a bug ends one session alone.
func (s *Session) recoverPanic() {
	if cause := recover(); cause != nil {
		s.group.options.Log.Error("a session panicked", "actor", s.client.Actor, "panic", cause, "stack", string(debug.Stack()))
		defer func() { _ = recover() }() // the pipe may be what panics
		s.Close(wire.InternalError, "")
	}
}

// Close ends the session, and tells the client why. Only the first call counts.
func (s *Session) Close(reason, message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.close(reason, message)
}

func (s *Session) close(reason, message string) {
	if s.closed != "" {
		return
	}
	s.closed = reason
	s.commands = commandQueue{}
	s.snapshot = event.Snapshot{}
	s.group.remove(s)
	s.releaseLeases()
	s.dropGets()
	s.group.metrics.disconnects.WithLabelValues(reason).Inc()
	s.Wake()
	if reason == Gone {
		return
	}
	closing := wire.Closing{
		Type:    wire.TypeClosing,
		Reason:  reason,
		Retry:   reason != wire.Revoked && reason != wire.ProtocolError,
		Epoch:   s.group.options.Relay.Head().Epoch + s.viewKey,
		Seq:     s.acked,
		Message: message,
	}
	_ = s.status.Send(encode(closing), false) // best effort
}

// Closed gives why the session ended, or "" while it is open.
func (s *Session) Closed() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}

// maxBuffered is reached only by a client that sends commands and does not read their results.
const maxBuffered = 1 << 20

// send puts a message on the status channel, or closes a session that cannot take it.
func (s *Session) send(data []byte, binary bool) {
	if s.closed != "" {
		return
	}
	if s.status.Buffered() > maxBuffered {
		s.close(wire.SlowConsumer, "")
		return
	}
	if err := s.status.Send(data, binary); err != nil {
		s.close(Gone, "")
		return
	}
	s.counts.Status.add(len(data), s.group.metrics.status)
}
