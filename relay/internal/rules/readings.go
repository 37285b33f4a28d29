package rules

import (
	"maps"
	"slices"
	"sync"

	"siterelay/devices"
	"siterelay/relay/internal/state"
)

// Observe has the next cycle apply a polled device's reading, which must be fit to store. It never waits for the writer.
func (g *Gateway) Observe(id string, reading devices.Reading) { g.readings.put(id, reading) }

// RequestProbe asks the poller to read a device now, and reports whether it is one that the poller reads.
func (g *Gateway) RequestProbe(id string) (polled bool) { return g.options.CheckNow(id) }

// applyReadings stages as many waiting readings as fit in the commit.
func (g *Gateway) applyReadings(tx *state.Txn) {
	readings := g.readings.take()
	if len(readings) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(readings)) {
		switch {
		case !g.shop.devices[id].Polled:
			// It left the config while it was being read.
		case tx.Full():
			g.readings.postpone(id)
		default:
			draft := editOrCreate(tx, id)
			draft.setReading(readings[id])
			g.Update(tx, draft, originOfReading(tx, &draft))
			confirm(tx, id)
		}
	}
}

// readingInbox holds readings until they are stored, however long that takes.
// It is bounded by the number of devices, since a newer reading replaces one that still waits.
type readingInbox struct {
	mu      sync.Mutex
	waiting map[string]devices.Reading

	// The rest is the writer's. taken is the open commit's readings, and overflowed says that some did not fit in it.
	taken      map[string]devices.Reading
	overflowed bool
}

func (in *readingInbox) put(id string, reading devices.Reading) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.waiting == nil {
		in.waiting = map[string]devices.Reading{}
	}
	in.waiting[id] = reading
}

// take moves all that wait into the open commit.
func (in *readingInbox) take() map[string]devices.Reading {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.taken = in.waiting
	in.waiting = nil
	in.overflowed = false
	return in.taken
}

// postpone leaves a taken reading for the next commit.
func (in *readingInbox) postpone(id string) {
	in.overflowed = true
	in.putBack(id)
}

// keep ends a commit that succeeded.
func (in *readingInbox) keep() { in.taken = nil }

// retry ends a commit that failed.
func (in *readingInbox) retry() {
	for id := range in.taken {
		in.putBack(id)
	}
	in.taken = nil
}

// putBack lets a taken reading wait again, unless a newer one does.
func (in *readingInbox) putBack(id string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.waiting == nil {
		in.waiting = map[string]devices.Reading{}
	}
	if _, hasNewer := in.waiting[id]; !hasNewer {
		in.waiting[id] = in.taken[id]
	}
}
