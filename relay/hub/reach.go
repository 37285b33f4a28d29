package hub

import (
	"context"
	"encoding/json"
	"math"
	"sync"
	"time"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/coverage"
	"siterelay/relay/internal/backhaul"
)

// refreshWait is how long a report waits for its sites to say that nothing has changed.
const refreshWait = time.Second

// reach is how far the hub's knowledge of a site goes. It moves with every beat, so it is shared in memory.
type reach struct {
	known, watchedUntil int64
	// provenAt is when the beat that it stands on arrived.
	provenAt int64
	online   bool
}

type reaches struct {
	mu     sync.Mutex
	bySite map[string]reach
}

func (r *reaches) set(s *site) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bySite == nil {
		r.bySite = map[string]reach{}
	}
	r.bySite[s.name] = reach{s.Known, s.WatchedUntil, s.provenAt, s.shown.State == devices.Online && s.unconfirmed.lapsed == 0}
}

func (r *reaches) forget(site string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.bySite, site)
}

func (r *reaches) coverage(from *relay.Relay, site string) coverage.Record {
	var stored progress
	_ = json.Unmarshal(from.Checkpoint(siteCheckpoint+site), &stored) // with none, nothing is known
	record := from.Checkpoint(coverageCheckpoint + site)
	r.mu.Lock()
	now, found := r.bySite[site]
	r.mu.Unlock()
	if !found {
		now = reach{known: stored.Known, watchedUntil: stored.WatchedUntil}
	}
	c := decodeCoverage(record, now.watchedUntil)
	if c.StatedAt == 0 {
		c.Hours = from.Hours()
	}
	return coverage.Record{Watched: c.Watched.Clip(math.MinInt64, now.known), Hours: c.Hours}
}

// behind reports whether an online site, or any if site is "", has not spoken since a time.
func (r *reaches) behind(site string, at int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, now := range r.bySite {
		if (site == "" || site == name) && now.online && now.provenAt <= at {
			return true
		}
	}
	return false
}

// Coverage gives when a site was watched and closed, as far as the hub has its events.
func (h *Hub) Coverage(site string) coverage.Record { return h.reaches.coverage(h.options.Relay, site) }

// Refresh asks a site, or all if site is "", for a beat, so that Coverage reaches a recent time. It waits a second at most.
func (h *Hub) Refresh(ctx context.Context, site string, until int64) {
	until = min(until, h.options.Relay.Now().UnixMilli())
	if !h.Up() || !h.reaches.behind(site, until) {
		return
	}
	subject := h.subjects.All()
	if site != "" {
		subject = h.subjects.To(site)
	}
	h.tell(subject, backhaul.Order{Type: backhaul.Ping})
	ctx, cancel := context.WithTimeout(ctx, refreshWait)
	defer cancel()
	for ctx.Err() == nil && h.reaches.behind(site, until) {
		backhaul.Pause(ctx, 10*time.Millisecond)
	}
}
