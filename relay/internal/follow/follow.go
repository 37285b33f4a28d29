// Package follow reads the relay's log for one consumer, such as a webhook or the uplink.
//
// A Follower has a cursor and no queue, so a slow consumer costs no memory and holds up nobody. It gives its Handler
// every event in order. Where the log cannot continue from the cursor, it gives a snapshot instead. The consumer's
// checkpoint is stored in the log's own database, so a restored backup rewinds both together.
//
//	follower := follow.New(r, follow.Options{Name: "totals", Checkpoint: totals.checkpoint, SaveAfter: time.Minute})
//	if follower.Load(&stored) {
//		follower.Resume(stored.Cursor)
//	}
//	follower.Run(ctx, follow.Handler{Events: totals.add, Snapshot: totals.reset})
//
// Start reading at Run, in run.go.
package follow

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	"siterelay/relay"
	"siterelay/relay/event"
)

const (
	defaultMaxEvents = 256
	defaultMaxBytes  = 256 << 10
)

// Options sets up a Follower. Name and Checkpoint are required.
type Options struct {
	// Name is the key of the stored checkpoint. It must never change.
	Name string
	// Checkpoint gives what to store, as JSON: the cursor, and whatever the consumer must remember with it.
	Checkpoint func(event.Cursor) any
	// SaveAfter is how long a cursor that has moved may go unsaved. After a crash, that much is handled again.
	// With zero, moving alone saves nothing.
	SaveAfter time.Duration
	// MaxEvents and MaxBytes bound one batch of events. Zero is 256 events, and 256 KiB.
	MaxEvents int
	MaxBytes  int
	// Pause is a wait before each pass over the new events, so that a burst costs one call of Handler.CaughtUp.
	Pause time.Duration
	// RetryReads makes the follower wait for a database that cannot be read. Otherwise it skips to a snapshot.
	RetryReads bool
}

// Follower is one consumer's place in the log. Seq and RequestSnapshot are safe for concurrent use.
// While Run runs, only its Handler may call the other methods.
type Follower struct {
	relay   *relay.Relay
	options Options

	// The cursor is the last event that was handled. Its epoch is empty while there is no cursor.
	epoch string
	seq   atomic.Int64
	// gap is set while the log cannot continue from the cursor.
	gap bool
	// snapshotWanted is set from RequestSnapshot until the handler has one. A value on wake ends Run's wait.
	snapshotWanted atomic.Bool
	wake           chan struct{}

	// saved is the stored checkpoint. saveDue is nil while no save is planned.
	saved   []byte
	saveDue <-chan time.Time
}

// New returns a follower with no cursor. Unless Resume or Advance gives it one, Run starts with a snapshot.
func New(r *relay.Relay, options Options) *Follower {
	options.MaxEvents = cmp.Or(options.MaxEvents, defaultMaxEvents)
	options.MaxBytes = cmp.Or(options.MaxBytes, defaultMaxBytes)
	return &Follower{
		relay:   r,
		options: options,
		wake:    make(chan struct{}, 1),
		saved:   r.Checkpoint(options.Name),
	}
}

// Resume continues after a stored cursor, and reports whether the log can. If the events after the cursor are trimmed,
// or the cursor is from another history, Run starts with a gap and a snapshot.
func (f *Follower) Resume(cursor event.Cursor) bool {
	err := f.relay.Resumable(cursor)
	f.gap = err != nil
	// Another history's numbers say nothing about this log.
	if !errors.Is(err, relay.ErrUnknownCursor) {
		f.epoch = cursor.Epoch
		f.seq.Store(cursor.Seq)
	}
	return err == nil
}

// Seq is the last event that was handled, or zero while there is no cursor.
func (f *Follower) Seq() int64 { return f.seq.Load() }

// Advance marks the events through seq as handled. Run does that after each batch. A handler that must not repeat
// part of a batch does it after each event.
func (f *Follower) Advance(seq int64) {
	if f.hasCursor() && seq == f.Seq() {
		return // The cursor keeps its epoch, so a restart alone writes nothing.
	}
	f.epoch = f.relay.Head().Epoch
	f.seq.Store(seq)
	f.planSave()
}

// RequestSnapshot asks for a snapshot though nothing is lost. The events that lead up to it are handled first.
// Requests that come while one waits are served by the same snapshot.
func (f *Follower) RequestSnapshot() {
	f.snapshotWanted.Store(true)
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func (f *Follower) hasCursor() bool { return f.epoch != "" }
