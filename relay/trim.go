package relay

import (
	"math"
	"time"

	"siterelay/relay/internal/store"
)

const (
	// markInterval is how often an idle gateway writes that it is still watching: its only write.
	markInterval = int64(10 * time.Minute / time.Millisecond)
	// Rows are deleted in chunks, since a chunk dirties about as many pages as one row.
	deleteChunk = 1000
	maxDelete   = 20_000
	// maxUnsettled bounds the events that a start after a crash has to look through.
	maxUnsettled = 50_000
)

// unsettled lists the entities whose latest event is in the log alone. Their rows follow with a mark,
// before the log is trimmed past them, so an entity that changes often is not written twice each time.
type unsettled struct {
	sizes map[string]int
	bytes int
}

func (u *unsettled) add(name string, e *entity) {
	if u.sizes == nil {
		u.sizes = map[string]int{}
	}
	u.bytes += len(e.record.JSON) - u.sizes[name]
	u.sizes[name] = len(e.record.JSON)
}

// addRows appends those that are not among rows, which are newer, and may free the room that the rest need.
func (u *unsettled) addRows(rows []store.Entity, entities map[string]*entity) []store.Entity {
	newer := make(map[string]bool, len(rows))
	for _, row := range rows {
		newer[row.Name] = true
	}
	for name := range u.sizes {
		if !newer[name] {
			rows = append(rows, entities[name].row(name))
		}
	}
	return rows
}

// addHousekeeping lets a commit that happens anyway also delete what has expired, and writes the mark when due.
func (r *Relay) addHousekeeping(batch *store.Batch, now moment) error {
	due := now.mono >= r.writer.nextMark || r.writer.unsaved.spans > 0
	if !due && batch.Empty() {
		return nil
	}
	due = due || r.head-r.mark.Settled > maxUnsettled || r.writer.unsettled.bytes > r.store.Slack()
	if !due && r.floor-r.mark.Floor < min(deleteChunk, r.options.KeepEvents) {
		batch.ForgetSeen = r.writer.dedupe.forgettable(deleteChunk)
		return nil
	}
	batch.ForgetSeen = r.writer.dedupe.forgettable(1)
	batch.Mark = new(r.mark)
	batch.Mark.Running, batch.Mark.High = now.running, r.writer.high
	if floor := min(r.floor, r.mark.Floor+maxDelete); floor > r.mark.Floor {
		last, err := r.held(floor)
		if err != nil {
			return err
		}
		batch.Mark.Floor, batch.Mark.FloorHigh = floor, last.High
	}
	if due || batch.Mark.Floor > r.mark.Settled {
		batch.Entities, batch.Mark.Settled = r.writer.unsettled.addRows(batch.Entities, r.entities), r.head
	}
	batch.Spans = r.spans[len(r.spans)-max(1, r.writer.unsaved.spans):]
	r.writer.nextMark = now.mono + markInterval
	return nil
}

// held reads an event that the writer knows to be stored, so its absence is damage.
func (r *Relay) held(seq int64) (store.Event, error) {
	e, err := r.store.Event(seq)
	return e, missingIsDamage(err)
}

// trim raises the floor by age and by size. The count is applied with each commit.
func (r *Relay) trim(now moment) error {
	if err := r.trimByAge(now); err != nil {
		return err
	}
	w := &r.writer
	if !w.sizeUnchecked && w.unchecked < r.store.Slack() {
		return nil
	}
	w.sizeUnchecked, w.unchecked = false, 0
	for r.mark.Floor < r.head {
		excess, err := r.store.Excess()
		if err != nil || excess == 0 {
			return err
		}
		// A little more than needed, so that the next commits need not trim again.
		share := min(1, excess+0.02)
		r.raiseFloor(r.mark.Floor + min(maxDelete, int64(math.Ceil(share*float64(r.head-r.mark.Floor)))))
		w.nextMark = 0
		if err := r.commit(r.begin(now)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Relay) trimByAge(now moment) error {
	if now.running < r.writer.nextAging {
		return nil
	}
	keepFor := r.options.KeepFor.Milliseconds()
	floor, err := r.store.Bisect(r.floor, r.head, func(e store.Event) bool { return now.running-e.Running >= keepFor })
	if err != nil {
		return missingIsDamage(err)
	}
	r.raiseFloor(floor)
	oldest := store.Event{Running: now.running}
	if floor < r.head {
		oldest, err = r.held(floor + 1)
	}
	r.writer.nextAging = max(oldest.Running+keepFor, now.running+min(keepFor, tickInterval/2))
	return err
}

func (r *Relay) raiseFloor(floor int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.floor = max(r.floor, floor)
}
