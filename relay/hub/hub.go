// Package hub keeps a relay equal to many sites, from the stream that their uplinks write.
// It holds nothing of them that cannot be rebuilt, so any number of hubs can read one stream.
package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

// Access is how to reach NATS.
type Access = backhaul.Access

// Options sets up a Hub. Relay, which must be a mirror, Tokens and Access.URL are required; a zero limit takes its default.
type Options struct {
	Relay  *relay.Relay
	Tokens *tokens.Store
	Access Access
	// Replicas and MaxAge are for a stream that the hub has to create.
	Replicas int
	MaxAge   time.Duration
	// SiteSilence is how long a site's copy counts as current after it was last known to be.
	SiteSilence time.Duration
	// MaxDevices is for each site.
	MaxDevices int
	ICE        ICE
	Log        *slog.Logger
}

// The hub's own types of event, and their entities' prefix.
const (
	siteStatus  = "site.status"
	siteRemoved = "site.removed"
	sitePrefix  = "site/"
)

// Why a site is not online. The fourth is event.SiteUnreachable, which its devices then always have.
const (
	reasonDuplicate = "duplicate_site"
	reasonOutOfSync = "out_of_sync"
	reasonTooLarge  = "too_large"
)

// Status is event.Site.
type Status = event.Site

// Hub is safe for concurrent use.
type Hub struct {
	options  Options
	subjects backhaul.Subjects
	conn     atomic.Pointer[nats.Conn]
	// publish sends on conn, except in a simulation.
	publish func(subject string, data []byte) error
	// following is set while the hub has a consumer, and up while its state is also current.
	following, up atomic.Bool
	// awakeAt is when, on the wall clock, NATS last answered.
	awakeAt atomic.Int64
	// cause is the last failure that was logged.
	cause      atomic.Pointer[string]
	complaints rate.Sometimes
	grants     grants
	reaches    reaches
	counts     struct {
		taken            [skipped + 1]atomic.Int64
		invalid, resyncs atomic.Int64
	}

	beats   chan heard
	forgets chan forgetting

	// The rest is Run's own.
	mirror *mirror
	shown  string
	// refusing is set while the notice says that NATS refuses events.
	refusing bool
}

// New marks the relay's state as stale, which it is until Run has caught up with the stream.
func New(options Options) *Hub {
	options.Replicas = cmp.Or(options.Replicas, 1)
	options.MaxAge = cmp.Or(options.MaxAge, 7*24*time.Hour)
	options.SiteSilence = cmp.Or(options.SiteSilence, 15*time.Second)
	options.MaxDevices = cmp.Or(options.MaxDevices, 10_000)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	h := &Hub{options: options, subjects: options.Access.Subjects(), beats: make(chan heard, 1024), forgets: make(chan forgetting)}
	h.publish = func(subject string, data []byte) error { return h.conn.Load().Publish(subject, data) }
	h.complaints.First, h.complaints.Interval = 10, time.Minute
	h.show(connecting)
	return h
}

// Run follows the stream until ctx ends.
func (h *Hub) Run(ctx context.Context) {
	h.options.Access.Keep(ctx, h.use, h.failed, nats.Name("siterelay hub"))
}

// Up reports whether the hub's state is current: it is level with the stream, and has heard from its sites since it was last away.
func (h *Hub) Up() bool { return h.up.Load() }

// Counts are totals since the start: the stream's messages by what became of them, and the snapshots asked for.
func (h *Hub) Counts() (messages map[string]int64, resyncs int64) {
	c := &h.counts
	return map[string]int64{
		"applied": c.taken[applied].Load(), "duplicate": c.taken[duplicate].Load(),
		"skipped": c.taken[skipped].Load(), "invalid": c.invalid.Load(),
	}, c.resyncs.Load()
}

// Site is a site's status, with its devices counted by state. An unconfirmed one counts as unknown.
type Site struct {
	Status
	Devices map[devices.State]int `json:"devices"`
}

// Sites lists them by name.
func (h *Hub) Sites() []Site {
	byName := map[string]Site{}
	for _, record := range h.options.Relay.Snapshot().Events {
		if strings.HasPrefix(entityOf(record), sitePrefix) {
			status := statusIn(record)
			byName[status.ID] = Site{Status: status, Devices: map[devices.State]int{}}
		}
	}
	for _, d := range h.options.Relay.CurrentDevices() {
		if site, found := byName[d.Site]; found {
			site.Devices[d.State]++
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Site) int { return cmp.Compare(a.ID, b.ID) })
}

// Status gives one site's, if the hub knows it.
func (h *Hub) Status(site string) (status Status, found bool) {
	if record, known := h.options.Relay.Latest(sitePrefix + site); known {
		status = statusIn(record)
	}
	return status, status.State != ""
}

func statusIn(record event.Record) Status {
	var e struct{ Data Status }
	_ = json.Unmarshal(record.JSON, &e) // the hub encoded it
	return e.Data
}
