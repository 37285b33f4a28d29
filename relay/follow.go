package relay

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"siterelay/relay/event"
	"siterelay/relay/internal/store"
)

// Why a follower cannot go on from its cursor. Either way it starts again from a Snapshot.
var (
	ErrTrimmed       = errors.New("the log no longer holds those events")
	ErrUnknownCursor = errors.New("the cursor is from another history")
)

func (r *Relay) epoch() string { return r.epochs[len(r.epochs)-1].ID }

// Head is the position of the last event.
func (r *Relay) Head() event.Cursor {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return event.Cursor{Epoch: r.epoch(), Seq: r.head}
}

// Floor is the last event that was trimmed, or 0.
func (r *Relay) Floor() int64 {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.floor
}

// Changed is closed at the next new event, or change of Notices, Unconfirmed, Hours or Run. Take it before reading, so that nothing falls between.
func (r *Relay) Changed() <-chan struct{} {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.changed
}

// Resumable is nil if the events after cursor are all held, and continue the history that it was taken from.
func (r *Relay) Resumable(cursor event.Cursor) error {
	r.mu.RLock()
	defer r.mu.RUnlock()
	end := r.head
	for _, epoch := range slices.Backward(r.epochs) {
		switch {
		case epoch.ID != cursor.Epoch:
			end = epoch.Start
		case cursor.Seq < 0 || cursor.Seq > end:
			return ErrUnknownCursor
		case cursor.Seq < r.floor:
			return ErrTrimmed
		default:
			return nil
		}
	}
	return ErrUnknownCursor
}

// After gives the events that follow seq: none at the head, else at least one, and as many as fit both limits.
func (r *Relay) After(seq int64, maxEvents, maxBytes int) ([]event.Record, error) {
	r.mu.RLock()
	head, floor, recent := r.head, r.floor, r.recent
	r.mu.RUnlock()
	count := int(min(head-seq, int64(max(maxEvents, 1))))
	switch first := len(recent) - int(min(head-seq, maxRecent+1)); {
	case seq < floor:
		return nil, ErrTrimmed
	case count <= 0:
		return nil, nil
	case first >= 0:
		recent = recent[first : first+count : first+count]
		for i, record := range recent {
			if maxBytes -= len(record.JSON) + 1; maxBytes < 0 && i > 0 {
				return recent[:i:i], nil
			}
		}
		return recent, nil
	}
	records, err := r.store.After(seq, seq+int64(count), maxBytes)
	return records, r.readError(err)
}

// readError has the writer mend any damage that a reader met. What cannot be read is as good as trimmed.
func (r *Relay) readError(err error) error {
	if store.IsCorrupt(err) {
		r.pending.setDamage(err)
		r.nudge()
		return ErrTrimmed
	}
	if errors.Is(err, store.ErrGone) {
		return ErrTrimmed
	}
	return err
}

// Since gives the position just before the first event at or after a time, in Unix milliseconds.
// If the clock was set back since, the events stamped earlier that came later are after that position too.
func (r *Relay) Since(at int64) (int64, error) {
	r.mu.RLock()
	head, floor, mark := r.setBackFrom(at), r.floor, r.mark
	r.mu.RUnlock()
	if head < floor {
		return floor, ErrTrimmed
	}
	seq, err := r.store.Bisect(floor, head, func(e store.Event) bool { return e.High < at })
	if err != nil || seq > floor || floor == 0 {
		return seq, r.readError(err)
	}
	lastGone := store.Event{High: mark.FloorHigh}
	if floor > mark.Floor {
		lastGone, err = r.store.Event(floor)
	}
	if err == nil && lastGone.High >= at {
		err = ErrTrimmed
	}
	return seq, r.readError(err)
}

// snapshotCache lets a hundred clients that reconnect at once share one.
type snapshotCache struct {
	mu sync.Mutex
	Snapshot
}

// Snapshot gives the current state.
func (r *Relay) Snapshot() Snapshot {
	cache := &r.snapshot
	cache.mu.Lock()
	defer cache.mu.Unlock()
	r.mu.RLock()
	head := event.Cursor{Epoch: r.epoch(), Seq: r.head}
	unconfirmed := append([]string{}, r.unconfirmed.list.IDs...)
	current := cache.Cursor == head
	if !current {
		cache.Cursor, cache.Events = head, make([]event.Record, 0, len(r.entities))
		for _, e := range r.entities {
			if !e.removed {
				cache.Events = append(cache.Events, e.record)
			}
		}
	}
	r.mu.RUnlock()
	if !current {
		slices.SortFunc(cache.Events, func(a, b event.Record) int { return cmp.Compare(a.Seq, b.Seq) })
	}
	return Snapshot{Cursor: head, Events: cache.Events, Unconfirmed: unconfirmed}
}

// Checkpoint gives what a follower last saved under name, or nil. The caller must not change it.
func (r *Relay) Checkpoint(name string) []byte {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.checkpoints[name]
}

// SaveCheckpoint stores a follower's cursor and state beside the log, so that a backup holds both as one.
// An empty value deletes it.
func (r *Relay) SaveCheckpoint(ctx context.Context, name string, value []byte) error {
	value = slices.Clone(value)
	return r.do(ctx, 1, func(t *txn) { t.setCheckpoint(name, value) })
}
