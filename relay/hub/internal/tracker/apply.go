package tracker

import (
	"slices"
	"time"

	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// input is how a site's entries are coming in.
type input struct {
	// appliedAt is when an entry was last applied.
	appliedAt time.Duration
	// gap is set when the stream holds something of the site that does not follow from the cursor.
	gap bool
	// tooLarge is set when something was over the site's limits, until a snapshot fits.
	tooLarge bool
	// snapshot is nil unless one has partly arrived.
	snapshot *partialSnapshot
}

// outcome is what became of an entry. Outcomes says what each means.
type outcome int

const (
	applied outcome = iota
	repeat
	skipped
)

// applyEntry applies an entry if it is from the right gateway, and follows from the cursor.
func (s *Site) applyEntry(tx Tx, e Entry) outcome {
	s.upgradeCoverage(tx)
	if s.isDuplicate() {
		s.input.snapshot = nil
		return skipped
	}
	if s.mustHold(e.Epoch, e.Host) {
		s.holdEntry(e)
		return skipped
	}

	epochBefore := s.progress.Epoch
	var result outcome
	switch e.Type {
	case backhaul.EntryStart:
		result = s.applyStart(e)
	case backhaul.EntryEvents:
		result = s.applyEvents(tx, e)
	case backhaul.EntrySnapshot:
		result = s.applyPage(tx, e)
	case backhaul.EntryCoverage:
		s.applyCoverage(tx, e)
		return applied // it moves no cursor, so it neither opens nor closes a gap
	default: // from a later release
		return skipped
	}

	switch result {
	case applied:
		s.input.gap = false
		s.input.appliedAt = s.now()
		s.coverage.closed = nil // the site's groups may have changed
	case skipped:
		s.input.gap = true
	}
	if s.progress.Epoch != epochBefore {
		s.unconfirmed.markAll(s.tracker.wallTime())
	}
	return result
}

// applyStart carries the cursor into a restarted gateway's epoch, unless the site was restored to before the cursor.
func (s *Site) applyStart(e Entry) outcome {
	cursor := s.progress.Cursor
	if e.Epoch == cursor.Epoch {
		return repeat
	}
	s.input.snapshot = nil
	sameLog := slices.ContainsFunc(e.Lineage, func(end event.Cursor) bool {
		return end.Epoch == cursor.Epoch && end.Seq >= cursor.Seq
	})
	if !sameLog || e.Seq > cursor.Seq {
		return skipped
	}
	s.progress.Epoch = e.Epoch
	s.progress.Host = e.Host
	return applied
}

// applyEvents appends those of an entry's events that lie after the cursor.
func (s *Site) applyEvents(tx Tx, e Entry) outcome {
	if !s.progress.hasReached(e.Cursor) {
		return skipped
	}
	alreadyHeld := s.progress.Seq - e.Seq
	if alreadyHeld >= int64(len(e.changes)) {
		return repeat
	}
	for _, change := range e.changes[alreadyHeld:] {
		switch {
		case s.changesNothing(change):
		case s.exceedsLimits(change):
			s.input.tooLarge = true
			return skipped
		default:
			s.appendEvent(tx, change)
		}
		s.progress.Seq++
	}
	return applied
}

func (s *Site) changesNothing(change event.Event) bool {
	return isUnknownType(change) || event.Removes(change.Type) && !s.contents.has(change.Entity)
}

func (s *Site) exceedsLimits(change event.Event) bool {
	if event.Removes(change.Type) {
		return false
	}
	return !s.contents.usageWith(change.Entity, len(change.Data)).fits(s.tracker.options)
}

// appendEvent puts the site's next event into the history as it happened, also from a backlog.
// If the site is not online, publish masks the device again in the same commit.
func (s *Site) appendEvent(tx Tx, change event.Event) {
	shift := s.shiftForNextEvent(change.At)
	if s.hasUnmeasuredClock() {
		s.progress.ClockOffset = shift
	}
	change = shifted(change, shift)
	s.progress.KnownUntil = max(s.progress.KnownUntil, change.At)
	s.put(tx, change)
}
