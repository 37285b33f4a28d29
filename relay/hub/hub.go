package hub

import (
	"cmp"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"siterelay/relay"
	"siterelay/relay/hub/internal/tracker"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/natsconn"
	"siterelay/relay/tokens"
)

// maxWaitingBeats bounds the beats that wait for the follower. More are dropped.
const maxWaitingBeats = 1024

// Options sets up a Hub. Mirror, Tokens and Access.URL are required. Any other field has a default.
type Options struct {
	// Mirror is the relay that the hub writes its sites into.
	Mirror *relay.Mirror
	Tokens *tokens.Store
	Access natsconn.Access
	// Replicas and MaxAge are for a stream that the hub has to create.
	Replicas int
	MaxAge   time.Duration
	// SiteSilence is how long a site's copy counts as current after it was last known to be.
	SiteSilence time.Duration
	// MaxDevices is for each site.
	MaxDevices int
	// Roster is nil with an outside server, where every site that speaks is taken.
	Roster Roster
	// Slowed reports whether the NATS server is holding a site to its share. It is nil for an outside server.
	Slowed func(site string) bool
	ICE    ICE
	Log    *slog.Logger
}

// Hub is safe for concurrent use.
type Hub struct {
	options  Options
	relay    *relay.Mirror
	subjects backhaul.Subjects

	// conn is nil until the first attempt to connect.
	conn atomic.Pointer[nats.Conn]
	// publish sends on conn. A simulation puts its own in its place.
	publish func(subject string, data []byte) error

	// Other goroutines reach the follower through these.
	beats          chan tracker.Beat
	forgetRequests chan forgetRequest
	listRequests   chan chan<- error
	// following is set while there is a follower to read them.
	following atomic.Bool
	// streamOpened is closed when the first one starts.
	streamOpened chan struct{}
	// natsSeenAt is when NATS last answered the follower, in Unix milliseconds.
	natsSeenAt atomic.Int64

	// configs is nil without OpenConfigs.
	configs *configs

	// tracker belongs to Run's goroutine, and outlasts each follower. It is nil until the first one.
	tracker *tracker.Tracker
	// credentials belongs to it too. It says when each site of the Roster got the one that it has.
	credentials map[string]time.Time
	// So does newStreamID, the id of the last stream that the hub has asked NATS to create.
	newStreamID string

	notices    *notices
	beatShares beatShares
	freshness  freshnessTable
	grants     grantTable
	carrying   commandCounts
	counts     counters
}

type counters struct {
	applied, repeats, skipped, invalid atomic.Int64
	resyncs                            atomic.Int64
}

// New marks the relay's state as stale, which it is until Run has caught up with the stream.
func New(options Options) *Hub {
	options.Replicas = cmp.Or(options.Replicas, 1)
	options.MaxAge = cmp.Or(options.MaxAge, 7*24*time.Hour)
	options.SiteSilence = cmp.Or(options.SiteSilence, 15*time.Second)
	options.MaxDevices = cmp.Or(options.MaxDevices, 10_000)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	h := &Hub{
		options:        options,
		relay:          options.Mirror,
		subjects:       backhaul.SubjectsOf(options.Access.StreamName()),
		beats:          make(chan tracker.Beat, maxWaitingBeats),
		forgetRequests: make(chan forgetRequest),
		listRequests:   make(chan chan<- error),
		streamOpened:   make(chan struct{}),
		notices:        newNotices(options),
	}
	h.publish = func(subject string, data []byte) error { return h.conn.Load().Publish(subject, data) }
	h.credentials = credentialsOf(h.Members())
	h.notices.setStale(staleConnecting)
	return h
}

// Up reports whether the hub's state is current: it keeps up with the stream, and has heard from its sites since it was last away.
func (h *Hub) Up() bool { return h.notices.up.Load() }

// Starting reports whether the hub has yet to be up for the first time.
func (h *Hub) Starting() bool { return !h.notices.started.Load() }

// Counts gives totals since the start: the sites' messages by what became of them, and the snapshots asked for.
func (h *Hub) Counts() (messages map[string]int64, resyncs int64) {
	messages = map[string]int64{
		"applied":   h.counts.applied.Load(),
		"duplicate": h.counts.repeats.Load(),
		"skipped":   h.counts.skipped.Load(),
		"invalid":   h.counts.invalid.Load(),
	}
	return messages, h.counts.resyncs.Load()
}

// wallTime is the present in Unix milliseconds.
func (h *Hub) wallTime() int64 { return h.relay.Now().UnixMilli() }
