package store

import (
	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/state"
)

// Event is a row of the log. Its two clocks never fall from one row to the next, so Bisect can search by them.
type Event struct {
	state.Event
	// MaxTime is the highest wall time at which any event so far was stored.
	MaxTime clock.Wall
	Running clock.Running
}

// Entity is a row of current state, which outlasts the log. A nil Body deletes the row.
type Entity struct {
	Name string
	// Body is the entity's latest event.
	Body    []byte
	Private []byte
}

// Epoch is one start of the gateway.
type Epoch struct {
	N  int64
	ID string
	// Start is the last event before it.
	Start int64
}

// Span is a stretch of time in which the gateway was watching, with no break and no step of the clock.
type Span struct {
	N        int64
	From, To clock.Wall
	// Start is the last event before it.
	Start int64
}

// KeptStarts bounds the epochs and the spans on record. A cursor from an older start gets a snapshot.
const KeptStarts = 10000

// Mark is the one row of bookkeeping: the clocks when it was written, and how far trimming and the entity rows have come.
// Most commits leave it alone, which saves a page of wear.
type Mark struct {
	Running clock.Running
	MaxTime clock.Wall
	// Floor is the last event that was deleted, and FloorMaxTime was its MaxTime.
	Floor        int64
	FloorMaxTime clock.Wall
	// RowsThrough is the last event that the entity rows are sure to reflect. It is never below Floor.
	RowsThrough int64
}
