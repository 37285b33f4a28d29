package client

import (
	"encoding/json"
	"time"

	"siterelay/relay/event"
	"siterelay/rtc/wire"
)

// StaleAfter is how long a client trusts its state with no message from the gateway.
const StaleAfter = 6 * time.Second

// Status says how far a client's state can be trusted.
type Status string

// Only Live state may be shown as current.
const (
	Connecting Status = "connecting"
	CatchingUp Status = "catching_up"
	Live       Status = "live"
	Stale      Status = "stale"
)

// Counts are the irregularities that a client has absorbed.
type Counts struct{ Duplicates, Late, Gaps int64 }

// Step is what came of one message, or of time passing.
type Step struct {
	// Send lists messages for the status channel of the newest welcomed connection.
	Send [][]byte
	// Applied lists the events that changed the state, in order.
	Applied []event.Event
	// Snapshot is the snapshot's reason when Applied has replaced the whole state.
	Snapshot string
	// Replayed is set when a replay has ended.
	Replayed *Replay
	// Unconfirmed and Confirmed list the devices that joined and left the unconfirmed set, sorted.
	Unconfirmed, Confirmed []string
	Welcome                *wire.Welcome
	Result                 *wire.Result
	Closing                *wire.Closing
}

// Replay describes a whole replay. From and To are the times of its first and last events.
type Replay struct {
	Count    int
	From, To int64
}

// Core is the client's side of the protocol, with no I/O. Connections are numbered by the caller,
// newer ones higher, and now is any monotonic clock. The zero value is ready. It is not safe for concurrent use.
type Core struct {
	// Compress asks the gateway to compress. The caller inflates: see Frame.JSON.
	Compress bool

	state  *state
	cursor event.Cursor
	counts Counts
	// reported is counts as of the last stats message.
	reported    Counts
	reportedAt  time.Duration
	requests    int64
	line        *line
	unconfirmed unconfirmed
}

// line is what a client knows of the newest welcomed connection.
type line struct {
	conn    int
	welcome wire.Welcome
	ended   bool
	heardAt time.Duration
	clock   gatewayClock
	// delayed means that the last heartbeat took StaleAfter to arrive, or that none has come since a silence that long.
	delayed  bool
	leases   leases
	typingN  int64
	pending  *request
	snapshot *snapshot
	acks     acks
}

// Receive takes one message of either channel. What it cannot read, it skips.
func (c *Core) Receive(conn int, message []byte, now time.Duration) Step {
	var step Step
	var head struct {
		Type        string
		Unconfirmed int64
	}
	_ = json.Unmarshal(message, &head) // an unreadable message has no type
	if head.Type == wire.TypeWelcome {
		handle(message, func(m wire.Welcome) { c.onWelcome(conn, m, now, &step) })
		return step
	}
	if c.line == nil || c.line.conn != conn || c.line.ended {
		return step
	}
	if head.Type == wire.TypeLeases {
		// Typing is unordered, so it flows while status is stuck and proves nothing about it.
		handle(message, c.line.leases.take)
		return step
	}
	// What piled up while either side was frozen is old news, until a heartbeat shows otherwise.
	c.line.delayed = c.line.delayed || c.Silent(now)
	c.line.heardAt = now
	wasWaiting := c.line.pending != nil
	lost := namesUnconfirmed(head.Type) && c.unconfirmed.lacks(head.Unconfirmed)
	if lost {
		c.unconfirmed.expect(head.Unconfirmed)
	}
	switch head.Type {
	case wire.TypeUnconfirmed:
		handle(message, func(m wire.Unconfirmed) { c.onUnconfirmed(m, now, &step) })
	case wire.TypeSnapshot:
		handle(message, func(m wire.Snapshot) { c.onSnapshot(m, now, &step) })
	case wire.TypeReplayResponse:
		handle(message, func(m wire.ReplayResponse) { c.onReplay(m, now, &step) })
	case wire.TypeEvents:
		handle(message, func(m wire.Events) { c.onEvents(m, len(message), now, &step) })
	case wire.TypeHeartbeat:
		handle(message, func(m wire.Heartbeat) { c.onHeartbeat(m, now, &step) })
	case wire.TypeResult:
		handle(message, func(m wire.Result) { step.Result = &m })
	case wire.TypeClosing:
		handle(message, func(m wire.Closing) { step.Closing, c.line.ended = &m, true })
	}
	if answered := wasWaiting && c.line.pending == nil; lost || answered && c.unconfirmed.behind() {
		c.askForUnconfirmed(now, &step)
	}
	if c.caughtUp() {
		step.Confirmed = c.unconfirmed.confirmThrough(c.cursor.Seq)
	}
	c.acknowledge(now, &step)
	return step
}

func handle[M any](message []byte, handler func(M)) {
	var m M
	if json.Unmarshal(message, &m) == nil {
		handler(m)
	}
}

func (c *Core) onWelcome(conn int, welcome wire.Welcome, now time.Duration, step *Step) {
	if welcome.Epoch == "" || (c.line != nil && conn <= c.line.conn) {
		return
	}
	c.line = &line{conn: conn, welcome: welcome, heardAt: now, clock: newGatewayClock(welcome.Clock, now), leases: newLeases()}
	c.unconfirmed.restart()
	step.Welcome = &welcome
	c.ask(wire.TypeReplay, now, step)
}

func (c *Core) onHeartbeat(beat wire.Heartbeat, now time.Duration, step *Step) {
	l := c.line
	l.clock.sample(beat.Clock, now)
	l.delayed = l.clock.at(now)-millis(beat.Clock) >= StaleAfter
	l.welcome.Typing = beat.Typing
	// The end of a stale notice holds for the state at the heartbeat's seq, and for none before it.
	if beat.Seq <= c.cursor.Seq || !wire.AnyStale(l.welcome.Notices) {
		l.welcome.Notices = beat.Notices
	}
	l.leases.sweep(l.clock.at(now))
	if l.pending == nil && l.snapshot == nil && beat.Seq > c.cursor.Seq {
		c.onGap(wire.TypeReplay, now, step)
	}
}

// Tick sends what has fallen due. Call it at least four times a second.
func (c *Core) Tick(now time.Duration) Step {
	var step Step
	if c.line == nil || c.line.ended {
		return step
	}
	c.acknowledge(now, &step)
	c.askAgain(now, &step)
	c.report(now, &step)
	return step
}

// Closed says that a connection has ended.
func (c *Core) Closed(conn int) {
	if c.line != nil && c.line.conn == conn {
		c.line.ended = true
	}
}

// Silent reports whether the connection is to be given up: it has ended, or said nothing for StaleAfter.
func (c *Core) Silent(now time.Duration) bool {
	return c.line == nil || c.line.ended || now-c.line.heardAt >= StaleAfter
}

// Status says how far the state can be trusted at this moment.
func (c *Core) Status(now time.Duration) Status {
	switch {
	case c.line == nil:
		return Connecting
	case c.Silent(now), c.line.delayed, wire.AnyStale(c.Notices()):
		return Stale
	case !c.caughtUp():
		return CatchingUp
	}
	return Live
}

func (c *Core) caughtUp() bool {
	return c.line.pending == nil && c.line.snapshot == nil && !c.unconfirmed.behind() && c.cursor.Seq >= c.unconfirmed.floor
}

// Notices lists the gateway's own trouble, as last heard.
func (c *Core) Notices() []wire.Notice {
	if c.line == nil {
		return nil
	}
	return c.line.welcome.Notices
}

// Cursor is the position that State reflects. Its epoch is empty before the first snapshot.
func (c *Core) Cursor() event.Cursor { return c.cursor }

// State gives the latest event of each entity, by seq.
func (c *Core) State() []event.Event {
	if c.state == nil {
		return nil
	}
	return c.state.events()
}

// Counts gives the totals since the Core began.
func (c *Core) Counts() Counts { return c.counts }

// Leases lists who is typing at this moment, by room and actor.
func (c *Core) Leases(now time.Duration) []wire.Lease {
	if c.line == nil {
		return nil
	}
	return c.line.leases.shown(c.line.clock.at(now))
}

// Typing gives the message for the typing channel, or nil when there is no point in sending one.
func (c *Core) Typing(room string, active bool) []byte {
	if c.line == nil || c.line.ended || !c.line.welcome.Typing {
		return nil
	}
	c.line.typingN++
	return encode(wire.Typing{Type: wire.TypeTyping, Room: room, Active: active, N: c.line.typingN})
}

func encode(message any) []byte {
	text, _ := event.Marshal(message) // the wire types always encode
	return text
}
