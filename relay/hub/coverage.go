package hub

import (
	"context"
	"sync"
	"time"

	"siterelay/relay/coverage"
	"siterelay/relay/hub/internal/tracker"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/retry"
)

const (
	// refreshWait is how long a report waits for its sites to say that nothing has changed.
	refreshWait = time.Second
	refreshPoll = 10 * time.Millisecond
)

// Coverage gives when a site was watched and closed, and what it needed, as far as the hub has its events.
func (h *Hub) Coverage(site string) coverage.Record {
	store := relayStore{h.relay}
	freshness, found := h.freshness.get(site)
	if !found {
		freshness = tracker.StoredFreshness(store, site)
	}
	return tracker.Coverage(store, site, freshness)
}

// Present is what a verdict on a site's trade depends on, besides its devices.
type Present = tracker.Present

// Present gives a site's present hours and needs. It decodes the site's record, so keep it until HoursVersion changes.
func (h *Hub) Present(site string) Present { return tracker.PresentOf(relayStore{h.relay}, site) }

// HoursVersion grows whenever a site's Present, or the hours or needs in its Coverage, may have changed. That also closes
// the relay's Changed. Take it before either.
func (h *Hub) HoursVersion(site string) int64 {
	version := h.relay.HoursVersion() // the hub's own hours may stand in
	for _, name := range tracker.HoursCheckpoints(site) {
		version += h.relay.CheckpointVersion(name)
	}
	return version
}

// AnyHoursVersion grows whenever some site's HoursVersion does, so that a follower need not ask for each.
func (h *Hub) AnyHoursVersion() int64 { return h.relay.PublishCount() }

// Refresh asks a site, or all if site is "", for a beat, so that Coverage reaches a recent time. It waits a second at most.
func (h *Hub) Refresh(ctx context.Context, site string, until int64) {
	until = min(until, h.wallTime())
	if !h.Up() || !h.freshness.needsBeat(site, until) {
		return
	}
	if site == "" {
		h.pingAll()
	} else {
		h.sendOrder(site, backhaul.Order{Type: backhaul.OrderPing})
	}
	ctx, cancel := context.WithTimeout(ctx, refreshWait)
	defer cancel()
	for ctx.Err() == nil && h.freshness.needsBeat(site, until) {
		retry.Sleep(ctx, refreshPoll)
	}
}

// freshnessTable is where the follower leaves each site's freshness for requests to read. The zero value is empty.
type freshnessTable struct {
	mu     sync.Mutex
	bySite map[string]tracker.Freshness
}

func (t *freshnessTable) set(site string, freshness tracker.Freshness) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bySite == nil {
		t.bySite = map[string]tracker.Freshness{}
	}
	t.bySite[site] = freshness
}

func (t *freshnessTable) remove(site string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.bySite, site)
}

func (t *freshnessTable) get(site string) (tracker.Freshness, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	freshness, found := t.bySite[site]
	return freshness, found
}

// needsBeat reports whether a site, or any if site is "", is running and has not been verified since a time.
func (t *freshnessTable) needsBeat(site string, since int64) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if site != "" {
		return t.bySite[site].NeedsBeat(since)
	}
	for _, freshness := range t.bySite {
		if freshness.NeedsBeat(since) {
			return true
		}
	}
	return false
}
