// Package session is the gateway's side of the wire protocol. It sees two message pipes and no network,
// so WebRTC, the WebSocket fallback and the simulation all run the same code.
package session

import (
	"cmp"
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

	// released is the last event that each cohort may be sent live.
	released [cohorts]atomic.Int64
	// gap is the time between one cohort's releases in a rush, in milliseconds.
	gap         atomic.Int64
	notices     atomic.Pointer[[]wire.Notice]
	unconfirmed unconfirmedFeed
	// releasing lets one goroutine at a time look at the relay, and lookedAt is when one last did.
	releasing sync.Mutex
	lookedAt  atomic.Int64
	// replyBytes is the size of all answers to a get that wait to be sent.
	replyBytes atomic.Int64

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
	g.wake(everyone)
}

// Typing gives the settings in force.
func (g *Group) Typing() Typing { return *g.typing.Load() }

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
