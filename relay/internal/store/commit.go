package store

import (
	"fmt"

	"siterelay/relay/event"
)

// Event is a row of the log.
type Event struct {
	event.Record
	High     int64
	Running  int64
	Previous int64
	// Before is of the Previous event.
	Before event.Summary
}

// Entity is a row of current state. A nil Body deletes the row.
type Entity struct {
	Name    string
	Body    []byte
	Private []byte
}

// Seen is one commit's additions to one dedupe window.
type Seen struct {
	N       int64
	Running int64
	Kind    int
	IDs     []byte
}

// Epoch is one start of the gateway. Its events follow Start.
type Epoch struct {
	N     int64
	ID    string
	Start int64
}

// Span is a stretch of wall-clock time in which the gateway was watching.
type Span struct {
	N        int64
	From, To int64
	// Start is the last event before it.
	Start int64
}

// Mark is the clocks at one moment, and where the log starts.
type Mark struct {
	Running, High    int64
	Floor, FloorHigh int64
	// Settled is the last event that the rows of current state are sure to reflect. It is never below Floor.
	Settled int64
}

// Rewind names the last rows that are known to be committed.
type Rewind struct {
	Seq, Seen int64
}

// Batch is one transaction. Empty fields write nothing.
type Batch struct {
	// Rewind first deletes what a commit that reported failure may have left behind.
	Rewind   *Rewind
	Events   []Event
	Entities []Entity
	Seen     []Seen
	Epochs   []Epoch
	Spans    []Span
	// Checkpoints are followers' values by name. A nil value deletes one.
	Checkpoints map[string][]byte
	// Mark also deletes the events up to its Floor.
	Mark *Mark
	// ForgetSeen deletes, for each kind, the rows up to that number.
	ForgetSeen map[int]int64
}

// KeptStarts bounds the epochs and spans on record. A cursor from an older start gets a snapshot.
const KeptStarts = 10000

// Empty reports whether committing b would change nothing.
func (b *Batch) Empty() bool {
	return b.Rewind == nil && b.Mark == nil &&
		len(b.Events)+len(b.Entities)+len(b.Seen)+len(b.Epochs)+len(b.Spans)+len(b.Checkpoints)+len(b.ForgetSeen) == 0
}

// Commit writes b whole or not at all, and returns once it would survive a power cut.
func (s *Store) Commit(b *Batch) error {
	var err error
	run := func(query string, args ...any) {
		if err == nil {
			err = s.exec(query, args...)
		}
	}
	run(`BEGIN IMMEDIATE`)
	b.delete(run)
	b.insert(run)
	run(`COMMIT`)
	if err != nil {
		_ = s.exec(`ROLLBACK`) // SQLite rolls back by itself on a full disk
		return fmt.Errorf("write database: %w", err)
	}
	return nil
}

// delete goes first, so that the inserts can reuse its pages.
func (b *Batch) delete(run func(string, ...any)) {
	if b.Rewind != nil {
		run(`DELETE FROM events WHERE seq > ?`, b.Rewind.Seq)
		run(`DELETE FROM seen WHERE n > ?`, b.Rewind.Seen)
	}
	if m := b.Mark; m != nil {
		run(`DELETE FROM events WHERE seq <= ?`, m.Floor)
		run(`UPDATE mark SET running = ?, high = ?, floor = ?, floor_high = ?, settled = ?`,
			m.Running, m.High, m.Floor, m.FloorHigh, m.Settled)
	}
	for kind, n := range b.ForgetSeen {
		run(`DELETE FROM seen WHERE n <= ? AND kind = ?`, n, kind)
	}
}

func (b *Batch) insert(run func(string, ...any)) {
	for _, e := range b.Entities {
		if e.Body == nil {
			run(`DELETE FROM entities WHERE name = ?`, e.Name)
			continue
		}
		run(`INSERT INTO entities VALUES (?, ?, ?)
			 ON CONFLICT (name) DO UPDATE SET body = excluded.body, private = excluded.private`, e.Name, e.Body, e.Private)
	}
	// After the entities, so that a removal in a full file can use the pages that it frees.
	for _, e := range b.Events {
		run(`INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			e.Seq, e.At, e.High, e.Running, e.Previous, e.JSON, e.Before.At, e.Before.State, e.Before.Expected)
	}
	for _, seen := range b.Seen {
		run(`INSERT OR REPLACE INTO seen VALUES (?, ?, ?, ?)`, seen.N, seen.Running, seen.Kind, seen.IDs)
	}
	for _, e := range b.Epochs {
		run(`INSERT OR REPLACE INTO epochs VALUES (?, ?, ?)`, e.N, e.ID, e.Start)
		run(`DELETE FROM epochs WHERE n <= ?`, e.N-KeptStarts)
	}
	for _, span := range b.Spans {
		run(`INSERT OR REPLACE INTO watched VALUES (?, ?, ?, ?)`, span.N, span.From, span.To, span.Start)
		run(`DELETE FROM watched WHERE n <= ?`, span.N-KeptStarts)
	}
	for name, value := range b.Checkpoints {
		if len(value) == 0 {
			run(`DELETE FROM checkpoints WHERE name = ?`, name)
			continue
		}
		run(`INSERT OR REPLACE INTO checkpoints VALUES (?, ?)`, name, value)
	}
}
