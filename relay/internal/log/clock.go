package log

import (
	"bytes"
	"encoding/json"
	"time"

	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/state"
	"siterelay/relay/internal/store"
)

const (
	// largeStep tells a clock that was wrong from one that had drifted.
	largeStep = time.Minute
	// showSetBackFor is how long Log.ClockSetBack tells of a step.
	showSetBackFor = 10 * time.Minute

	clockFloorCheckpoint = "clock"
)

// setBack is the last large step back.
type setBack struct {
	by        time.Duration
	showUntil clock.Mono
}

// advanceClock reads the clock for a cycle. It notes any freeze or step since the last one, and extends the watched time.
func (w *writer) advanceClock() clock.Moment {
	last := w.conditions.Now
	now := w.clock.Now()
	w.conditions.Now = now

	gap := now.Mono.Sub(last.Mono)
	if gap > 2*tickInterval {
		w.conditions.ResumedAt = now.Mono
	}
	frozen := gap > stuckAfter
	if frozen {
		w.conditions.Interrupted = true
		w.options.Logger.Warn("the gateway was held up", "for", gap.Round(time.Second))
	}
	step, stepped := clock.FindStep(last, now)
	if stepped {
		w.options.Logger.Warn("the wall clock was stepped", "by", step.Size().Round(time.Second))
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if stepped {
		w.noteStep(step, now)
	}
	if w.storeErr != nil {
		return now // Time without storage is not watched.
	}
	if stepped && !frozen {
		w.lastSpan().To = step.From
	}
	if stepped || frozen {
		w.startSpan(now.Wall)
		w.announce()
	}
	w.lastSpan().To = now.Wall
	return now
}

// noteStep tells the rules and people of a step. The caller holds mu.
func (w *writer) noteStep(step clock.Step, now clock.Moment) {
	w.state.ShiftUnconfirmed(step)
	w.conditions.ClockStepped = true
	size := step.Size()
	// A machine that sleeps stops its monotonic clock, so a sleep looks like a step forward.
	if size > stuckAfter {
		w.conditions.Interrupted = true
	}
	if size < -largeStep {
		w.setBack = setBack{by: size.Abs().Round(time.Second), showUntil: now.Mono.Add(showSetBackFor)}
	}
	// A gateway with no real-time clock starts with last night's time, which looks right until it is corrected.
	// So the clock before the step is taken for wrong even if it was trusted.
	if size.Abs() > largeStep && w.clockFloor.Trusts(now) {
		span := w.lastSpan()
		w.conditions.ClockFix = &state.ClockFix{AfterSeq: span.Start, WrongSince: span.From, Step: step}
	}
}

func loadClockFloor(stored *store.Contents) clock.Floor {
	var lastRunEnded clock.Wall
	if n := len(stored.Spans); n > 0 {
		lastRunEnded = stored.Spans[n-1].To
	}
	var kept clock.Floor
	_ = json.Unmarshal(stored.Checkpoints[clockFloorCheckpoint], &kept) // with none, no run was behind its floor
	return clock.NewFloor(lastRunEnded, kept, stored.Mark.Running)
}

// storeClockFloor keeps the floor while the clock is behind it, so that a restart does not make that clock trusted.
func (w *writer) storeClockFloor(tx *state.Txn) {
	if !w.clockFloor.IsAbove(tx.Now) {
		return
	}
	value, _ := json.Marshal(w.clockFloor) // two numbers always encode
	if !bytes.Equal(value, tx.Checkpoint(clockFloorCheckpoint)) {
		tx.SetCheckpoint(clockFloorCheckpoint, value)
	}
}

// ClockTrusted is false while the wall clock is not set, or has lost time.
func (l *Log) ClockTrusted() bool { return l.reader.clockFloor.Trusts(l.Now()) }

// ClockSetBack gives how far the wall clock was set back, if that was far and recent, and otherwise 0.
func (l *Log) ClockSetBack() time.Duration {
	r := l.reader
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.clock.Mono() >= r.setBack.showUntil {
		return 0
	}
	return r.setBack.by
}
