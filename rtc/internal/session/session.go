package session

import (
	"context"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/tokens"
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
	Actor     string
	Role      tokens.Role
	Transport string
	Address   string
	// Sees, when set, picks the events that this client may have. Its cursor moves past the rest.
	Sees func(event.Record) bool
	// Scope names what Sees picks. It ends every epoch that the client is given, so that
	// state gathered under another scope is replaced by a snapshot and never continued.
	Scope string
	// Get, when set, answers the GET requests that this client sends over the status channel.
	Get func(ctx context.Context, path string) Reply
}

// Gone is why a session ends when its transport does. No closing message is sent.
const Gone = "gone"

// Session is one connection. Its methods are safe for concurrent use.
type Session struct {
	group          *Group
	id             uint64
	client         Client
	status, typing Pipe
	opened         int64
	// draw decides whether this connection is in the typing sample.
	draw float64
	wake chan struct{}

	typist        typist
	droppedTyping atomic.Int64

	mu     sync.Mutex
	closed string
	stream
	told         toldUnconfirmed
	gets         []*get
	beat         heartbeats
	audience     audience
	commands     []wire.Command
	commandBytes int
	messages     *rate.Limiter
	counts       Counts
}

// Open sends the welcome. The caller then calls Run, and passes on what arrives.
func (g *Group) Open(client Client, status, typing Pipe) *Session {
	perSecond := g.options.MessagesPerSecond
	s := &Session{
		group: g, client: client, status: status, typing: typing,
		opened: g.clock(), draw: rand.Float64(), wake: make(chan struct{}, 1),
		messages: rate.NewLimiter(rate.Limit(perSecond), 2*perSecond),
	}
	s.requests = rate.NewLimiter(requestsPerSecond, requestBurst)
	s.typist.limiter = rate.NewLimiter(typingPerSecond, typingBurst)
	s.mu.Lock()
	defer s.mu.Unlock()
	g.mu.Lock()
	g.lastID++
	s.id, g.sessions[g.lastID] = g.lastID, s
	g.mu.Unlock()
	s.welcome()
	return s
}

// Wake has Run look again at what can be sent.
func (s *Session) Wake() { signal(s.wake) }

// Run drives the session until it is closed, and gives the reason. When ctx ends, that is a shutdown.
func (s *Session) Run(ctx context.Context) string {
	var worker sync.WaitGroup
	defer worker.Wait()
	work, stopWork := context.WithCancel(ctx)
	defer stopWork()
	idle := make(chan struct{}, 1)
	idle <- struct{}{}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		timer.Reset(s.Step())
		s.mu.Lock()
		closed, commands := s.closed, len(s.commands)
		s.mu.Unlock()
		if closed != "" {
			return closed
		}
		for _, answer := range s.startGets(work) {
			worker.Go(answer)
		}
		// A command waits for the disk, which must hold up neither acks nor heartbeats.
		var turn chan struct{}
		if commands > 0 {
			turn = idle
		}
		select {
		case <-s.wake:
		case <-timer.C:
		case <-turn:
			worker.Go(func() { s.Work(work); idle <- struct{}{} })
		case <-ctx.Done():
			s.Close(wire.Shutdown, "")
		}
	}
}

// Step sends all that is due, status first, and gives the time until something may be due without a Wake.
func (s *Session) Step() time.Duration {
	defer s.contain()
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.group.clock()
	s.group.releaseIfFrozen(now)
	// Read first, so that all that was released before these notices is sent before them.
	notices := s.group.notices.Load()
	s.warnIfStale(now, notices)
	due := min(s.advance(now), s.checkStall(now), s.heartbeat(now, notices), s.sendLeases(now), s.sendReplies(now))
	return time.Duration(due-now) * time.Millisecond
}

// contain is deferred around everything that a client can cause, so that a bug ends one session alone.
func (s *Session) contain() {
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
	g := s.group
	s.closed, s.commands, s.snapshot = reason, nil, relay.Snapshot{}
	g.mu.Lock()
	delete(g.sessions, s.id)
	g.mu.Unlock()
	s.releaseLeases()
	s.dropGets()
	g.metrics.disconnects.WithLabelValues(reason).Inc()
	s.Wake()
	if reason != Gone {
		_ = s.status.Send(encode(wire.Closing{ // best effort
			Type: wire.TypeClosing, Reason: reason, Retry: reason != wire.Revoked && reason != wire.ProtocolError,
			Epoch: g.options.Relay.Head().Epoch + s.client.Scope, Seq: s.acked, Message: message,
		}), false)
	}
}

// maxBuffered is reached only by a client that sends commands and does not read their results.
const maxBuffered = 1 << 20

func (s *Session) send(data []byte, binary bool) {
	switch {
	case s.closed != "":
	case s.status.Buffered() > maxBuffered:
		s.close(wire.SlowConsumer, "")
	case s.status.Send(data, binary) != nil:
		s.close(Gone, "")
	default:
		s.counts.Status.add(len(data), s.group.metrics.status)
	}
}
