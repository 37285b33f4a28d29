package dedupe

import "siterelay/relay/internal/clock"

// Expire forgets the rows that are too old, and the oldest of a window that is too full. Nothing may be staged.
func (d *Windows) Expire(now clock.Running) {
	for kind := range d.windows {
		w := &d.windows[kind]
		for len(w.rows) > 0 && (now.Sub(w.rows[0].Running) > d.maxAge || len(w.ids) > d.maxIDs) {
			w.dropOldestRow()
		}
	}
}

func (w *window) dropOldestRow() {
	row := w.rows[0]
	for key := range row.all() {
		// A start loads expired rows that were not yet deleted, and a later row may hold the same id.
		if w.ids[key].row == row.N {
			delete(w.ids, key)
		}
		w.undeleted++
	}
	w.lastExpired = row.N
	w.rows[0] = Row{}
	w.rows = w.rows[1:]
	if len(w.rows) == 0 {
		// A map never shrinks, so this gives back the memory of a burst.
		w.ids = map[Key]entry{}
		w.rows = nil
	}
}

// Deletable gives the last row that may be deleted from disk, for each window in which at least minIDs ids wait for that.
func (d *Windows) Deletable(minIDs int) (lastRows map[Kind]int64) {
	for kind := range kinds {
		w := &d.windows[kind]
		if w.undeleted < minIDs {
			continue
		}
		if lastRows == nil {
			lastRows = map[Kind]int64{}
		}
		lastRows[kind] = w.lastExpired
	}
	return lastRows
}

// MarkDeleted notes that what Deletable gave is gone from disk.
func (d *Windows) MarkDeleted(lastRows map[Kind]int64) {
	for kind := range lastRows {
		d.windows[kind].undeleted = 0
	}
}
