// Package session is the gateway's side of the wire protocol. It sees two message pipes and no network,
// so WebRTC, the WebSocket fallback and the simulation all run the same code.
package session

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"siterelay/relay"
	"siterelay/relay/lease"
	"siterelay/rtc/wire"
)

// Options sets up a Group. A zero limit takes its default.
type Options struct {
	Relay *relay.Relay
	Site  string
	Build string
	Hub   bool
	// MaxLag is how many events a client may fall behind before it gets a snapshot instead.
	MaxLag       int64
	StallTimeout time.Duration
	// MessagesPerSecond bounds what one client sends on the status channel, apart from acks that advance.
	MessagesPerSecond int
	// FollowUps sends two small messages after a lone event, so that its loss is noticed without a time-out.
	FollowUps bool
	Log       *slog.Logger
}

// Typing is the settings of the typing channel.
type Typing struct {
	Enabled bool
	Lease   time.Duration
	// SampleRate is the share of connections that take part.
	SampleRate float64
}

// Group is what all sessions share.
type Group struct {
	options Options
	started time.Time
	metrics *metrics
	frames  frameCache

	// released is the last event that may be sent live. Sessions that move in step can share each frame.
	released atomic.Int64
	// gap is the pause after a release, in milliseconds.
	gap     atomic.Int64
	notices atomic.Pointer[[]wire.Notice]

	typing        atomic.Pointer[Typing]
	leases        lease.Table
	leasesChanged chan struct{}

	mu       sync.Mutex
	sessions map[uint64]*Session
	lastID   uint64
}

// NewGroup starts with typing off. Nothing is sent live until Run, or Release, is called.
func NewGroup(options Options) *Group {
	options.MaxLag = cmp.Or(options.MaxLag, 10_000)
	options.StallTimeout = cmp.Or(options.StallTimeout, 30*time.Second)
	options.MessagesPerSecond = cmp.Or(options.MessagesPerSecond, 500)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	g := &Group{
		options: options, started: time.Now(), metrics: newMetrics(),
		leasesChanged: make(chan struct{}, 1), sessions: map[uint64]*Session{},
	}
	g.typing.Store(&Typing{})
	g.notices.Store(new([]wire.Notice))
	g.Release()
	return g
}

// clock is the protocol's: monotonic milliseconds since the start.
func (g *Group) clock() int64 { return time.Since(g.started).Milliseconds() }

// SetTyping takes effect at once, for open sessions too.
func (g *Group) SetTyping(typing Typing) {
	if g.typing.Store(&typing); !typing.Enabled {
		g.leases.StopAll(g.clock())
	}
	g.wakeAll()
}

// Typing gives the settings in force.
func (g *Group) Typing() Typing { return *g.typing.Load() }

// Release lets sessions send what has been committed so far, and any change of notices. It reports whether there was any.
func (g *Group) Release() bool {
	head := g.options.Relay.Head().Seq
	changed := g.released.Swap(head) != head
	var notices []wire.Notice
	for _, notice := range g.options.Relay.Notices() {
		notices = append(notices, wire.Notice(notice))
	}
	if !slices.Equal(notices, *g.notices.Load()) {
		g.notices.Store(&notices)
		changed = true
	}
	return changed
}

// A fan-out costs about the same for one event as for fifty, and grows with the clients. Pausing after each
// in proportion to them bounds its share of the CPU, and adds nothing to an event that comes after a quiet spell.
const (
	gapPerClient = 400 * time.Microsecond
	maxGap       = 35 * time.Millisecond
	// leaseGap keeps a flood of typing from waking every session for every message.
	leaseGap = 50 * time.Millisecond
)

// Run paces the fan-out until ctx ends.
func (g *Group) Run(ctx context.Context) {
	var typing sync.WaitGroup
	defer typing.Wait()
	typing.Go(func() { g.paceLeases(ctx) })
	// Some notices come and go with time alone.
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for ctx.Err() == nil {
		changed := g.options.Relay.Changed()
		if g.Release() {
			gap := min(time.Duration(g.wakeAll())*gapPerClient, maxGap)
			g.gap.Store(gap.Milliseconds())
			time.Sleep(gap)
		}
		select {
		case <-changed:
		case <-tick.C:
		case <-ctx.Done():
		}
	}
}

func (g *Group) paceLeases(ctx context.Context) {
	for {
		select {
		case <-g.leasesChanged:
			g.wakeAll()
			time.Sleep(leaseGap)
		case <-ctx.Done():
			return
		}
	}
}

func (g *Group) wakeAll() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.sessions {
		s.Wake()
	}
	return len(g.sessions)
}

// Sessions lists those that are open, oldest first.
func (g *Group) Sessions() []*Session {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.SortedFunc(maps.Values(g.sessions), func(a, b *Session) int { return cmp.Compare(a.id, b.id) })
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
