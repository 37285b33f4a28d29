package tracker

import (
	"time"

	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// backfillState says whether a site's Backfill has been tried.
type backfillState struct {
	done    bool
	retryAt time.Duration
}

// Backfill rebuilds a site's last state from the stream's old messages, for a new hub that finds the site down and so
// can get no snapshot. The result is only ever shown masked, and gives no cursor: the site is asked for a snapshot when
// it returns. Site and Add may be called from another goroutine than the Tracker's.
type Backfill struct {
	site    *Site
	options Options
	// state is the last whole snapshot, if the stream still has one, with the events since.
	state stateSet
	// snapshot is the pages so far of a later one.
	snapshot stateSet
}

// NextBackfill gives an empty Backfill for a site that needs one, or nil.
func (t *Tracker) NextBackfill() *Backfill {
	for _, s := range t.sites {
		if s.needsBackfill() {
			return &Backfill{site: s, options: t.options}
		}
	}
	return nil
}

func (s *Site) needsBackfill() bool {
	if s.backfill.done || s.arrival != arrived || s.now() < s.backfill.retryAt {
		return false
	}
	return s.isEmpty() && s.silentFor() >= s.silence()/3
}

// isEmpty reports whether the hub has nothing of the site but its name.
func (s *Site) isEmpty() bool { return s.progress.Epoch == "" && len(s.contents.sizes) == 0 }

// Site gives the name of the site whose messages Add wants, oldest first.
func (b *Backfill) Site() string { return b.site.name }

// Add takes the site's next entry. If the site proves too large, the Backfill is emptied and wants no more.
func (b *Backfill) Add(e Entry) (wantsMore bool) {
	switch e.Type {
	case backhaul.EntryEvents:
		b.state.apply(e.changes)
	case backhaul.EntrySnapshot:
		b.addPage(e)
	}
	if !b.state.usage.fits(b.options) || !b.snapshot.usage.fits(b.options) {
		b.state = stateSet{}
		return false
	}
	return true
}

func (b *Backfill) addPage(e Entry) {
	if e.Page == 0 {
		b.snapshot = stateSet{}
	}
	b.snapshot.apply(e.changes)
	if e.Done {
		b.state = b.snapshot
		b.snapshot = stateSet{}
	}
}

// PostponeBackfill is for one whose messages could not all be read.
func (t *Tracker) PostponeBackfill(b *Backfill) { b.site.backfill.retryAt = t.now + t.options.Silence }

// CommitBackfill stores the state that was read, unless the site has meanwhile sent its own or been forgotten.
func (t *Tracker) CommitBackfill(b *Backfill) error {
	s := b.site
	s.backfill.done = true
	if t.sites[s.name] != s || !s.isEmpty() {
		return nil
	}
	return t.commit(func(tx Tx) {
		for _, last := range b.state.events() {
			change := event.Event{Type: last.Type, Entity: last.Entity, Data: last.Data}
			if last.Type == event.DeviceStatus {
				change.Data = masked(last.Data, s.status, s.tracker.wallTime())
				change.Hub = true // no part of the site's history
				change.SiteAt = last.At
			}
			s.put(tx, change)
		}
	})
}
