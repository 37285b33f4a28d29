package hub

import (
	"encoding/json"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// In milliseconds.
const (
	// clockTolerance is how far a site's clock may seem to be from the hub's with its times still kept as they are.
	// That covers the delay on the way, which cannot be told from a slow clock.
	clockTolerance = 5000
	// clocksAgree is near enough to call two measurements the same.
	clocksAgree = 1000
	// burstLength is how long the beats that a stalled line has held take to arrive.
	burstLength = 2000
)

// siteClock is how the hub measures a site's Offset.
type siteClock struct {
	// stated is set once a beat has given the site's time, and run is that beat's.
	stated bool
	epoch  string
	run    int64
	// suspected is a measurement that waits for a second one, and suspectedAt when it was taken.
	suspected, suspectedAt int64
	// heardAt is when the last beat arrived, and resumedAt when the first one after a pause did.
	heardAt, resumedAt int64
}

// markLate finds the beats that a stalled line may have held, among those that do not state their time.
func (s *site) markLate(beat heard) heard {
	c := &s.clock
	if beat.Head.Epoch == s.beatEpoch && beat.at-c.heardAt > backhaul.BeatInterval.Milliseconds()+clockTolerance {
		c.resumedAt = beat.at
	}
	c.heardAt = beat.at
	beat.late = beat.late || beat.Time == 0 && abs(beat.at-c.resumedAt) < burstLength
	return beat
}

func abs(n int64) int64 { return max(n, -n) }

// measureClock sets the site's Offset from a beat. A late beat makes a clock look slow, and never fast, so a clock that
// has not been stepped since the last beat is only believed to be slower once two beats agree on it.
func (s *site) measureClock(beat heard) {
	c := &s.clock
	if c.stated = beat.Time != 0; !c.stated {
		return
	}
	seen, unstepped := beat.at-beat.Time, c.epoch == beat.Head.Epoch && c.run == beat.Run
	if beat.late && seen > s.Offset {
		return
	}
	c.epoch, c.run = beat.Head.Epoch, beat.Run
	switch {
	case abs(seen) < clocksAgree:
		s.Offset = 0
	case abs(seen-s.Offset) <= clockTolerance:
	case seen > s.Offset && unstepped && abs(seen-c.suspected) > clocksAgree:
		c.suspected, c.suspectedAt = seen, beat.at
		return
	case seen > s.Offset && unstepped && beat.at-c.suspectedAt < burstLength:
		return
	case abs(seen) <= clockTolerance:
		s.Offset = 0
	default:
		s.Offset = seen
	}
	c.suspected = 0
}

// timeNew moves an event that is next in the site's log to the hub's clock. It happened after the hub last had all
// events, and before now. If its time says otherwise, the site's clock was wrong when it was stamped.
func (s *site) timeNew(change event.Event, now int64) event.Event {
	shift := s.Offset
	switch at := change.At + shift; {
	case at > now+clockTolerance, at < s.Known-clockTolerance && s.shown.State == devices.Online:
		shift = now - change.At
	case at < s.Known-clockTolerance:
		shift = s.Known - change.At
	}
	if abs(shift) < clocksAgree {
		shift = 0
	}
	// Of a gateway that does not state its time, this is all that the hub can learn.
	if !s.clock.stated && s.Run == 0 {
		s.Offset = shift
	}
	return shiftEvent(change, shift)
}

// timeOld does the same for an event in a snapshot, which may be of any age.
func (s *site) timeOld(change event.Event, now int64) event.Event {
	if change.At+s.Offset > now+clockTolerance {
		return shiftEvent(change, now-change.At)
	}
	return shiftEvent(change, s.Offset)
}

func shiftEvent(change event.Event, by int64) event.Event {
	if by == 0 || change.At == 0 {
		return change
	}
	change.At += by
	if change.UnwatchedSince != 0 {
		change.UnwatchedSince += by
	}
	if change.Type == event.DeviceStatus {
		var d event.Device
		_ = json.Unmarshal(change.Data, &d) // the hub encoded it
		change.Data = backhaul.Encode(d.WithTimes(func(at int64) int64 { return at + by }))
	}
	return change
}
