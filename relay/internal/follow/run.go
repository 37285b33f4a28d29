package follow

import (
	"context"
	"errors"
	"time"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/retry"
)

// retryWait follows a failure of the handler or of the database.
const retryWait = time.Second

// Handler is what a consumer does with the log. Run calls one function at a time, and each may take as long as it needs.
// After an error the cursor stays where it is, and Run tries again a second later. Run logs nothing.
type Handler struct {
	// Events takes the next batch, which is never empty. It is required.
	Events func(context.Context, []event.Record) error
	// Snapshot takes the current state in place of the events that led to it. It is required.
	Snapshot func(context.Context, event.Snapshot) error
	// Gap, if set, is told that events are lost, before the snapshot that replaces them is taken.
	Gap func(context.Context) error
	// CaughtUp, if set, ends each pass. Any change in the relay starts a pass, with or without an event.
	// So does the time that CaughtUp returns, unless that is zero.
	CaughtUp func(context.Context) time.Time
}

// Run follows the log until ctx ends, and then saves the checkpoint. It may be called again, with another handler.
func (f *Follower) Run(ctx context.Context, handler Handler) {
	defer f.Save()
	for retry.Sleep(ctx, f.options.Pause) {
		changed := f.relay.Changed() // Taken before reading, so that no change is missed.
		if f.catchUp(ctx, handler) != nil {
			retry.Sleep(ctx, retryWait)
			continue
		}
		var wakeAt time.Time
		if handler.CaughtUp != nil {
			wakeAt = handler.CaughtUp(ctx)
		}
		f.wait(ctx, changed, wakeAt)
	}
}

// catchUp brings the handler up to the log's head as it is now. Later events are for the next pass.
func (f *Follower) catchUp(ctx context.Context, handler Handler) error {
	if !f.hasCursor() || f.gap {
		return f.skipToSnapshot(ctx, handler)
	}
	if f.snapshotWanted.Load() {
		return f.catchUpWithSnapshot(ctx, handler)
	}
	err := f.handleEvents(ctx, handler, f.relay.Head().Seq)
	if f.gap {
		return f.skipToSnapshot(ctx, handler)
	}
	return err
}

// handleEvents gives the handler the events through last. It sets gap if the log cannot supply them.
func (f *Follower) handleEvents(ctx context.Context, handler Handler, last int64) error {
	for f.Seq() < last {
		if err := ctx.Err(); err != nil {
			return err
		}
		count := min(last-f.Seq(), int64(f.options.MaxEvents))
		records, err := f.relay.After(f.Seq(), int(count), f.options.MaxBytes)
		if err != nil {
			f.gap = errors.Is(err, relay.ErrTrimmed) || !f.options.RetryReads
			return err
		}
		if err := handler.Events(ctx, records); err != nil {
			return err
		}
		f.Advance(records[len(records)-1].Seq)
		f.saveIfDue()
	}
	return nil
}

// catchUpWithSnapshot serves RequestSnapshot, and skips no event for it.
func (f *Follower) catchUpWithSnapshot(ctx context.Context, handler Handler) error {
	f.snapshotWanted.Store(false)
	snapshot := f.relay.Snapshot()
	err := f.handleEvents(ctx, handler, snapshot.Seq)
	if f.gap {
		return f.skipToSnapshot(ctx, handler)
	}
	if err == nil {
		err = handler.Snapshot(ctx, snapshot)
	}
	if err != nil {
		f.snapshotWanted.Store(true)
	}
	return err
}

// skipToSnapshot starts afresh from the current state.
func (f *Follower) skipToSnapshot(ctx context.Context, handler Handler) error {
	if f.gap && handler.Gap != nil {
		if err := handler.Gap(ctx); err != nil {
			return err
		}
	}
	f.snapshotWanted.Store(false)
	snapshot := f.relay.Snapshot()
	if err := handler.Snapshot(ctx, snapshot); err != nil {
		return err
	}
	f.gap = false
	f.Advance(snapshot.Seq)
	// With no usable cursor stored, a crash would skip the next events too.
	f.Save()
	return nil
}

// wait returns when the next pass is due.
func (f *Follower) wait(ctx context.Context, changed <-chan struct{}, wakeAt time.Time) {
	var timer <-chan time.Time
	if !wakeAt.IsZero() {
		timer = time.After(time.Until(wakeAt))
	}
	select {
	case <-changed:
	case <-timer:
	case <-f.wake:
	case <-f.saveDue:
		f.Save()
	case <-ctx.Done():
	}
}
