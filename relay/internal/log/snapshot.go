package log

import (
	"cmp"
	"slices"
	"sync"

	"siterelay/relay/event"
)

// snapshotCache lets a hundred clients that reconnect at once share one list of events.
type snapshotCache struct {
	mu     sync.Mutex
	head   event.Cursor
	events []event.Record
}

// Snapshot gives the current state.
func (r *Reader) Snapshot() event.Snapshot {
	cache := &r.snapshots
	cache.mu.Lock()
	defer cache.mu.Unlock()

	r.mu.RLock()
	head := r.state.Head()
	unconfirmed := append([]string{}, r.state.Unconfirmed().IDs...)
	outdated := cache.head != head
	if outdated {
		cache.head = head
		cache.events = r.latestEvents()
	}
	r.mu.RUnlock()

	// The writer need not wait for the sort.
	if outdated {
		slices.SortFunc(cache.events, func(a, b event.Record) int { return cmp.Compare(a.Seq, b.Seq) })
	}
	return event.Snapshot{Cursor: head, Events: cache.events, Unconfirmed: unconfirmed}
}

// latestEvents gives one for each entity that exists, in no order. The caller holds mu.
func (r *Reader) latestEvents() []event.Record {
	records := make([]event.Record, 0, r.state.Size())
	for _, e := range r.state.Entities() {
		if e.Exists() {
			records = append(records, e.Record)
		}
	}
	return records
}
