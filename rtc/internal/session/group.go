// Package session is the gateway's side of the wire protocol. It sees two message pipes and no network,
// so WebRTC, the WebSocket fallback and the simulation all run the same code.
//
// Start with Session.Run and Step in session.go. A step sends status (stream.go, held back by window.go), then heartbeats,
// typing, and answers to a get. Verdicts (trade.go) and the unconfirmed set go ahead of status.
// What a client sends comes in through receive.go. Group is what all sessions share, and
// decides when they may send new events (pace.go). A time that is an int64 is in milliseconds on Group.clock.
package session

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"siterelay/relay"
	"siterelay/relay/commands"
	"siterelay/relay/lease"
	"siterelay/rtc/wire"
)

// Options sets up a Group. A zero limit takes its default.
type Options struct {
	Relay *relay.Relay
	// Board is nil where there are no verdicts to offer.
	Board Board
	Site  string
	// Build lets an old tab notice an upgrade.
	Build string
	// Hub says that the relay is a copy of other sites. Typing then stays off.
	Hub bool
	// Carry takes a command to its site, in place of Relay.Command. It is nil on a gateway.
	Carry func(context.Context, commands.Command) (seq int64, err error)
	// MaxLag is how many events a client may fall behind before it gets a snapshot instead.
	MaxLag int64
	// StallTimeout is how long a client may make no progress before it is closed.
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
	// releaseGap is the time between one cohort's releases in a rush, in milliseconds.
	releaseGap  atomic.Int64
	notices     atomic.Pointer[[]wire.Notice]
	unconfirmed unconfirmedFeed
	trade       tradeFeed
	// releasing lets one goroutine at a time run release, and lastRelease is when one last did.
	releasing   sync.Mutex
	lastRelease atomic.Int64
	// replyBytes is the size of all answers to a get that wait to be sent.
	replyBytes atomic.Int64

	typing        atomic.Pointer[Typing]
	leases        lease.Table
	leasesChanged chan struct{}

	mu       sync.Mutex
	sessions map[uint64]*Session
	lastID   uint64
}

// NewGroup starts with typing off. Nothing is sent live until Run is called.
func NewGroup(options Options) *Group {
	options.MaxLag = cmp.Or(options.MaxLag, 10_000)
	options.StallTimeout = cmp.Or(options.StallTimeout, 30*time.Second)
	options.MessagesPerSecond = cmp.Or(options.MessagesPerSecond, 500)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	g := &Group{
		options:       options,
		started:       time.Now(),
		metrics:       newMetrics(),
		leasesChanged: make(chan struct{}, 1),
		sessions:      map[uint64]*Session{},
	}
	g.typing.Store(&Typing{})
	g.notices.Store(new([]wire.Notice))
	g.trade.released.Store(newTradeSet())
	g.ReleaseTrade()
	g.ReleaseAll()
	return g
}

// clock is the protocol's: monotonic milliseconds since the start.
func (g *Group) clock() int64 { return time.Since(g.started).Milliseconds() }

// never is the time of what is not due.
const never = math.MaxInt64

// SetTyping takes effect at once, for open sessions too.
func (g *Group) SetTyping(typing Typing) {
	typing.Enabled = typing.Enabled && !g.options.Hub
	g.typing.Store(&typing)
	if !typing.Enabled {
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

// add gives a session its id.
func (g *Group) add(s *Session) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lastID++
	s.id = g.lastID
	g.sessions[s.id] = s
}

func (g *Group) remove(s *Session) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.sessions, s.id)
}

func (g *Group) count() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.sessions)
}

func everyone(*Session) bool { return true }

func (g *Group) wake(chosen func(*Session) bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.sessions {
		if chosen(s) {
			s.Wake()
		}
	}
}

// signal never blocks. A signal that is pending already stands for this one too.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
