package relay

import (
	"crypto/sha256"
	"encoding/binary"

	"siterelay/relay/internal/store"
)

// Reports and commands have a window each, so that a flood of reports cannot push out a command.
// The numbers are stored.
const (
	reportIDs = iota
	commandIDs
	idKinds
)

// maxIDs bounds a window. Beyond it the oldest ids go early.
const maxIDs = 1_000_000

// dedupe remembers the ids seen inside the window, as 64-bit digests: with a full window,
// a new id is mistaken for an old one once in 10^13.
type dedupe struct {
	age     int64
	limit   int
	lastRow int64
	windows [idKinds]window
}

type window struct {
	ids map[uint64]sighting
	// rows is oldest first. Each id in one is 8 bytes of digest, then the seq it led to as a uvarint.
	rows   []store.Seen
	staged []byte
	// expired is the last row that may be deleted from disk, and undeleted how many ids such rows still hold.
	expired   int64
	undeleted int
}

type sighting struct{ row, seq int64 }

// stagedRow stands for the row of the open txn.
const stagedRow = -1

func digest(owner, id string) uint64 {
	var buffer [128]byte
	sum := sha256.Sum256(append(append(append(buffer[:0], owner...), 0), id...))
	return binary.BigEndian.Uint64(sum[:])
}

func newDedupe(options Options, rows []store.Seen) *dedupe {
	d := &dedupe{age: options.DedupeWindow.Milliseconds(), limit: int(min(maxIDs, options.MaxSize/256))}
	for kind := range d.windows {
		d.windows[kind].ids = map[uint64]sighting{}
	}
	d.keep(&store.Batch{Seen: rows})
	return d
}

func eachID(ids []byte, visit func(key uint64, seq int64)) {
	for len(ids) > 8 {
		seq, size := binary.Uvarint(ids[8:])
		if size <= 0 {
			return
		}
		visit(binary.BigEndian.Uint64(ids), int64(seq))
		ids = ids[8+size:]
	}
}

func (d *dedupe) find(kind int, key uint64) (seq int64, found bool) {
	s, found := d.windows[kind].ids[key]
	return s.seq, found
}

// stage adds an id until the txn is kept or discarded.
func (d *dedupe) stage(kind int, key uint64, seq int64) {
	w := &d.windows[kind]
	w.ids[key] = sighting{stagedRow, seq}
	w.staged = binary.AppendUvarint(binary.BigEndian.AppendUint64(w.staged, key), uint64(seq))
}

func (d *dedupe) staged(now moment) (rows []store.Seen) {
	for kind, w := range d.windows {
		if len(w.staged) > 0 {
			rows = append(rows, store.Seen{N: d.lastRow + int64(len(rows)) + 1, Running: now.running, Kind: kind, IDs: w.staged})
		}
	}
	return rows
}

func (d *dedupe) discard() {
	for kind := range d.windows {
		w := &d.windows[kind]
		eachID(w.staged, func(key uint64, _ int64) { delete(w.ids, key) })
		w.staged = nil
	}
}

// keep takes note of a committed batch.
func (d *dedupe) keep(batch *store.Batch) {
	for _, row := range batch.Seen {
		if row.N > d.lastRow && row.Kind >= 0 && row.Kind < idKinds {
			w := &d.windows[row.Kind]
			eachID(row.IDs, func(key uint64, seq int64) { w.ids[key] = sighting{row.N, seq} })
			w.rows, w.staged, d.lastRow = append(w.rows, row), nil, row.N
		}
	}
	for kind := range batch.ForgetSeen {
		d.windows[kind].undeleted = 0
	}
}

func (d *dedupe) expire(now moment) {
	for kind := range d.windows {
		w := &d.windows[kind]
		for len(w.rows) > 0 && (now.running-w.rows[0].Running > d.age || len(w.ids) > d.limit) {
			row := w.rows[0]
			eachID(row.IDs, func(key uint64, _ int64) {
				if w.ids[key].row == row.N {
					delete(w.ids, key)
				}
				w.undeleted++
			})
			w.rows[0] = store.Seen{}
			if w.rows, w.expired = w.rows[1:], row.N; len(w.rows) == 0 {
				w.ids, w.rows = map[uint64]sighting{}, nil // a map never shrinks
			}
		}
	}
}

// forgettable names the rows to delete from disk, for each window in which at least this many ids have expired.
func (d *dedupe) forgettable(atLeast int) (rows map[int]int64) {
	for kind, w := range d.windows {
		if w.undeleted >= atLeast {
			if rows == nil {
				rows = map[int]int64{}
			}
			rows[kind] = w.expired
		}
	}
	return rows
}
