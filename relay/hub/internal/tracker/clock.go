package tracker

import (
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// A site's clock may be wrong by any amount. The hub measures its offset from the time that each beat states, and adds
// that to the site's times, so that ages and uptime are true. The difficulty is that a beat which was delayed on the
// way looks just like a slow clock. It never looks like a fast one.

// These are in milliseconds.
const (
	// ClockTolerance is how far a site's clock may seem to be from the hub's with its times still kept as they are.
	// It covers the usual delay on the way.
	ClockTolerance = 5000
	// clockPrecision is the difference below which two measurements count as the same.
	clockPrecision = 1000
	// burstLength is how long the beats that a stalled line has held back take to arrive.
	burstLength = 2000
)

// clockMeter is what the hub remembers between beats to measure a site's ClockOffset.
type clockMeter struct {
	// statesTime is set if the last beat gave the site's time. A gateway of the first release gives none.
	statesTime bool
	// epoch and run are those of the last beat that was measured. While they stay the same, the clock was not stepped.
	epoch string
	run   int64
	// candidate is an offset that waits for a second measurement, or 0. It was measured at candidateAt.
	candidate   int64
	candidateAt int64
	// arrivedAt is when the last beat arrived, and resumedAt when the first one after a pause did.
	arrivedAt int64
	resumedAt int64
}

func (c *clockMeter) noteArrival(at int64, sameGateway bool) {
	overdue := at-c.arrivedAt > backhaul.BeatInterval.Milliseconds()+ClockTolerance
	if sameGateway && overdue {
		c.resumedAt = at
	}
	c.arrivedAt = at
}

// mayHaveWaited reports whether a beat that states no time came in the burst after a pause.
func (c *clockMeter) mayHaveWaited(beat Beat) bool {
	return beat.Time == 0 && abs(beat.ArrivedAt-c.resumedAt) < burstLength
}

// measureClock updates the site's ClockOffset from a beat.
// A clock that was not stepped is believed to have become slower only once two beats, a burst apart, agree on it.
func (s *Site) measureClock(beat Beat) {
	c := &s.clock
	c.statesTime = beat.Time != 0
	if !c.statesTime {
		return
	}
	measured := beat.ArrivedAt - beat.Time
	seemsSlower := measured > s.progress.ClockOffset
	if seemsSlower && beat.Late {
		return
	}
	sameRun := c.epoch == beat.Head.Epoch && c.run == beat.Run
	mayBeDelay := seemsSlower && sameRun
	c.epoch = beat.Head.Epoch
	c.run = beat.Run

	switch {
	case abs(measured) < clockPrecision: // the clock is right
		s.progress.ClockOffset = 0
	case abs(measured-s.progress.ClockOffset) <= ClockTolerance: // the offset still holds
	case mayBeDelay && abs(measured-c.candidate) > clockPrecision: // the first beat to say so
		c.candidate = measured
		c.candidateAt = beat.ArrivedAt
		return
	case mayBeDelay && beat.ArrivedAt-c.candidateAt < burstLength: // the second, but perhaps delayed with the first
		return
	case abs(measured) <= ClockTolerance: // the clock is near enough
		s.progress.ClockOffset = 0
	default:
		s.progress.ClockOffset = measured
	}
	c.candidate = 0
}

// hasUnmeasuredClock reports whether the gateway is of the first release, whose offset only its events can show.
func (s *Site) hasUnmeasuredClock() bool { return !s.clock.statesTime && s.progress.Run == 0 }

// shiftForNextEvent gives what to add to the time of the event that follows the cursor. It happened after KnownUntil
// and before now. If the offset puts it elsewhere, the site's clock was wrong in another way when it was stamped.
func (s *Site) shiftForNextEvent(siteTime int64) int64 {
	now := s.tracker.wallTime()
	at := siteTime + s.progress.ClockOffset
	tooLate := at > now+ClockTolerance
	tooEarly := at < s.progress.KnownUntil-ClockTolerance
	switch {
	case tooLate:
		at = now
	case tooEarly && s.isOnline(): // an online site's events arrive at once
		at = now
	case tooEarly:
		at = s.progress.KnownUntil
	}
	shift := at - siteTime
	if abs(shift) < clockPrecision {
		return 0
	}
	return shift
}

// shiftForSnapshotEvent does the same for an event in a snapshot, which may be of any age.
func (s *Site) shiftForSnapshotEvent(siteTime, now int64) int64 {
	if siteTime+s.progress.ClockOffset > now+ClockTolerance {
		return now - siteTime
	}
	return s.progress.ClockOffset
}

// shifted gives an event with all its times moved.
func shifted(change event.Event, by int64) event.Event {
	if by == 0 || change.At == 0 {
		return change
	}
	change.At += by
	if change.UnwatchedSince != 0 {
		change.UnwatchedSince += by
	}
	if change.Type == event.DeviceStatus {
		device := decodeStored[event.Device](change.Data)
		device.ClockShift = by
		change.Data = backhaul.Encode(device.WithTimes(func(at int64) int64 { return at + by }))
	}
	return change
}

func abs(n int64) int64 { return max(n, -n) }
