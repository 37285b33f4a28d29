// Package dedupe remembers the ids of recent reports and commands, so that a repeat has no second effect.
// Ids are staged with a commit, and then kept or discarded with it. The package holds only memory: the log stores its Rows.
package dedupe

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"siterelay/relay/internal/clock"
)

// Key stands for an id. With a million in a window, a new id is mistaken for an old one once in 10^13.
type Key uint64

// KeyOf gives the key of an id. Two owners may use the same id.
func KeyOf(owner, id string) Key {
	var buffer [128]byte
	text := append(buffer[:0], owner...)
	text = append(text, 0)
	text = append(text, id...)
	sum := sha256.Sum256(text)
	return Key(binary.BigEndian.Uint64(sum[:]))
}

// Kind picks a window. There is one of each kind, so that a flood of reports cannot push out a command.
type Kind int

// The numbers are stored.
const (
	Reports Kind = iota
	Commands
	kinds
)

// Windows holds the ids. It is not safe for concurrent use.
type Windows struct {
	maxAge  time.Duration
	maxIDs  int
	windows [kinds]window
	// lastRow is the number of the last committed row, and stagedRows counts those that the open commit adds.
	lastRow    int64
	stagedRows int64
}

type window struct {
	ids map[Key]entry
	// rows is oldest first.
	rows []Row
	// staged is the open commit's row. It has no IDs if there is none.
	staged Row
	// lastExpired is the last row that may be deleted from disk, and undeleted counts the ids in such rows.
	lastExpired int64
	undeleted   int
}

// entry gives the row that holds an id, and the event that the id led to.
type entry struct{ row, seq int64 }

// New gives windows that hold the stored rows, which are in order of N.
// An id goes after maxAge of running time, or sooner if its window holds more than maxIDs.
func New(maxAge time.Duration, maxIDs int, stored []Row) *Windows {
	d := &Windows{maxAge: maxAge, maxIDs: maxIDs}
	for kind := range d.windows {
		d.windows[kind].ids = map[Key]entry{}
	}
	for _, row := range stored {
		if row.Kind < 0 || row.Kind >= kinds {
			continue
		}
		w := &d.windows[row.Kind]
		for key, seq := range row.all() {
			w.ids[key] = entry{row: row.N, seq: seq}
		}
		w.rows = append(w.rows, row)
		d.lastRow = row.N
	}
	return d
}

// Find reports whether an id is staged or committed, and gives the seq that it was staged with.
func (d *Windows) Find(kind Kind, key Key) (seq int64, found bool) {
	e, found := d.windows[kind].ids[key]
	return e.seq, found
}

// Stage adds an id to the open commit.
func (d *Windows) Stage(kind Kind, key Key, seq int64, now clock.Running) {
	w := &d.windows[kind]
	if len(w.staged.IDs) == 0 {
		d.stagedRows++
		w.staged = Row{N: d.lastRow + d.stagedRows, Running: now, Kind: kind}
	}
	w.staged.add(key, seq)
	w.ids[key] = entry{row: w.staged.N, seq: seq}
}

// Staged gives the rows that the open commit must store.
func (d *Windows) Staged() (rows []Row) {
	for kind := range d.windows {
		if row := d.windows[kind].staged; len(row.IDs) > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

// Keep ends a commit that succeeded.
func (d *Windows) Keep() {
	for kind := range d.windows {
		w := &d.windows[kind]
		if len(w.staged.IDs) > 0 {
			w.rows = append(w.rows, w.staged)
		}
		w.staged = Row{}
	}
	d.lastRow += d.stagedRows
	d.stagedRows = 0
}

// Discard ends a commit that failed, so that its reports and commands can be sent again.
func (d *Windows) Discard() {
	for kind := range d.windows {
		w := &d.windows[kind]
		for key := range w.staged.all() {
			delete(w.ids, key)
		}
		w.staged = Row{}
	}
	d.stagedRows = 0
}

// Rows gives every committed row that has not expired, in order of N.
func (d *Windows) Rows() (rows []Row) {
	for kind := range d.windows {
		rows = append(rows, d.windows[kind].rows...)
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.N, b.N) })
	return rows
}

// LastRow gives the number of the last committed row.
func (d *Windows) LastRow() int64 { return d.lastRow }
