package alerts

import (
	"slices"
	"strings"
	"time"

	"siterelay/devices"
)

const (
	// A device is flapping once it has failed flapFailures times, or been announced flapAnnouncements
	// times, with no quiet spell in between.
	flapFailures      = 5
	flapAnnouncements = 2
	// Failures this far apart are unrelated, however long the hold: a busy till changes its roll every hour.
	flapGap = 5 * time.Minute

	// flapping stands in subject.told for a device that people know to be unsteady.
	flapping devices.State = "flapping"
	// urgent stands for any state that comes with a security or safety reason, and removed for a device that is gone.
	urgent  devices.State = "urgent"
	removed devices.State = "removed"
)

// subject is a device that is in trouble or maintenance, or lately was.
type subject struct {
	latest change
	// told is what people last heard, or "" if they have no reason to think it broken.
	told devices.State
	// want is what they should hear once it has lasted: a state in the filter, Online for any recovery, urgent,
	// removed, or "" while there is nothing to say either way.
	want devices.State
	// differs is when want parted from told, and changed when want last changed.
	differs, changed time.Time
	// These count through one spell of trouble.
	firstFailure, lastFailure time.Time
	failures, announcements   int
	// excused is set while trouble goes on out of sight or out of hours. When it shows again, it is no new failure.
	excused bool
	// missed is trouble that fell due while the channel was down, or the hub could not see it.
	missed *change
	outage *outage
	// alarm is an urgent change that is yet to be told, since alarmAt. It is told even if the reason goes.
	alarm   *change
	alarmAt time.Time
	reasons reasonLog
	// stateSince is when the present state began. An event's own Since also moves with its reasons.
	stateSince int64
}

// judge decides what one channel says, and when. It does no I/O and reads no clock.
type judge struct {
	Channel
	subjects map[string]*subject
	lastSent time.Time
	// down is set from a failed attempt until a message gets through.
	down bool
	// unconfirmed has the sorted ids of the devices whose state is only stored.
	unconfirmed []string
}

// quiet is how long a device must be steady for its flapping to be over.
func (j *judge) quiet() time.Duration { return max(5*j.Hold, 10*time.Second) }

// gather is how long a message may wait for company, and the least time between two.
func (j *judge) gather() time.Duration { return min(max(j.Hold, time.Second), time.Minute) }

// covers reports whether c is trouble by the channel's filters. An urgent reason counts as offline.
func (j *judge) covers(c change) bool {
	inGroup := len(j.Groups) == 0 || c.isSite() ||
		slices.ContainsFunc(j.Groups, func(group string) bool { return strings.EqualFold(group, c.Group) })
	return inGroup && (slices.Contains(j.States, c.State) || c.urgent() && slices.Contains(j.States, devices.Offline))
}

func (j *judge) wanted(c change, told devices.State) devices.State {
	switch {
	case c.removed():
		return removed
	case c.excused() || c.unread():
		return ""
	case c.urgent() && j.covers(c):
		return urgent
	case c.urgent():
		return ""
	case j.covers(c), c.State == told: // A narrower filter mends nothing.
		return c.State
	case c.State == devices.Online || c.State == devices.Degraded:
		return devices.Online
	}
	return ""
}

func isTrouble(state devices.State) bool {
	return state != "" && state != devices.Online && state != removed
}

func (j *judge) observe(c change, now time.Time) {
	s, known := j.subjects[c.event.Entity]
	if !known {
		s = &subject{}
	}
	want := j.wanted(c, s.told)
	if !known && !isTrouble(want) && c.Maintenance == nil {
		return
	}
	j.subjects[c.event.Entity] = s
	if j.down && s.told == "" && isTrouble(s.want) {
		if say, due := j.verdict(s); say != "" && !due.After(now) {
			s.missed = new(s.latest)
		}
	}
	j.followOutage(s, c, isTrouble(want), now)
	j.followReasons(s, c, want, now)
	if c.State != s.latest.State {
		s.stateSince = c.Since
	}
	// A device gets a hold of its own to come back after its parent does.
	if c.Cause != s.latest.Cause {
		s.differs, s.failures = now, 0
	}
	if want != s.want {
		j.count(s, want, now)
		// Going from one kind of trouble to another does not put off the first word of it.
		if !isTrouble(want) || !isTrouble(s.want) || s.told != "" {
			s.differs = now
		}
		unseen := c.excused() || c.removed() || c.unread()
		s.excused, s.want, s.changed = unseen && (isTrouble(s.want) || s.excused), want, now
	}
	// Failures that arrive together may have been hours apart.
	if c.delay(now) > 0 {
		s.failures = 0
	}
	s.latest = c
}

func (j *judge) followReasons(s *subject, c change, want devices.State, now time.Time) {
	if want == "" || want == removed {
		return
	}
	s.reasons.see(c.actions(), now, j.quiet())
	if want != urgent || !s.reasons.alarming(c.actions()) || c.delay(now) >= forgottenAfter {
		return
	}
	if s.alarm == nil {
		s.alarmAt = now
	} else {
		c.Reasons, c.Maintenance = union(s.alarm.reasons(), c.reasons()), nil
	}
	s.alarm = &c
}

// count keeps the tally that flapping is judged by, as s is about to change to want.
func (j *judge) count(s *subject, want devices.State, now time.Time) {
	if steady := now.Sub(s.changed); steady >= j.quiet() {
		s.failures, s.announcements = 0, 0
	} else if steady >= flapGap && !isTrouble(s.want) {
		s.failures = 0
	}
	if isTrouble(want) && !s.excused && (!isTrouble(s.want) || s.want == s.told) {
		if s.failures++; s.failures == 1 {
			s.firstFailure = now
		}
		s.lastFailure = now
	}
}

// explains reports whether a subject answers for the devices that depend on it.
func (s *subject) explains() bool { return isTrouble(s.want) || s.latest.Maintenance != nil }

// parentOf gives the furthest device that explains this one's trouble, or nil.
func (j *judge) parentOf(s *subject) (parent *subject) {
	for range len(j.subjects) { // bounded, in case a hub's copy holds a circle
		prefix := strings.TrimSuffix(s.latest.event.Entity, s.latest.ID)
		if s = j.subjects[prefix+s.latest.Cause]; s == nil || !s.explains() {
			break
		}
		parent = s
	}
	return parent
}

// relapses reports whether one more announcement is one too many. Trouble may change once without being unsteady.
func (s *subject) relapses() bool {
	if s.told != "" {
		return s.announcements >= flapAnnouncements
	}
	return s.announcements+1 >= flapAnnouncements
}

// verdict gives what is to be said of s and from when, or "" for nothing.
func (j *judge) verdict(s *subject) (say devices.State, due time.Time) {
	unsteady := s.failures >= flapFailures && s.lastFailure.Sub(s.firstFailure) >= j.Hold
	switch {
	case s.alarm != nil:
		return urgent, s.alarmAt
	case s.want == "" || s.want != urgent && isTrouble(s.want) && j.parentOf(s) != nil:
	case s.want == removed && s.told == "" && s.missed == nil:
	case s.want == removed:
		return removed, s.differs.Add(j.Hold)
	case s.want == devices.Online && s.latest.among(j.unconfirmed):
	case s.told == flapping:
		return s.want, s.changed.Add(j.quiet())
	case unsteady:
		return flapping, s.firstFailure.Add(j.Hold)
	case s.want == s.told:
		if due, found := s.reasons.due(j.Hold, j.quiet()); found && j.covers(s.latest) {
			return s.want, due
		}
	case s.want == devices.Online && s.told == "" && s.missed == nil:
	case isTrouble(s.want) && s.relapses():
		return flapping, s.differs.Add(j.Hold)
	default:
		return s.want, s.differs.Add(j.Hold)
	}
	return "", time.Time{}
}

// next gives the time of the next message, if there is anything to say. It also forgets who is well again.
func (j *judge) next(now time.Time) (time.Time, bool) {
	var dues []time.Time
	for entity, s := range j.subjects {
		if say, due := j.verdict(s); say != "" {
			dues = append(dues, due)
		} else if s.told == "" && s.missed == nil && s.outage == nil && !s.explains() && now.Sub(s.changed) >= j.quiet() {
			delete(j.subjects, entity)
		}
	}
	if len(dues) == 0 {
		return time.Time{}, false
	}
	// Devices are polled in turn, so one power cut arrives spread out. Wait for those already on their way.
	first := slices.MinFunc(dues, time.Time.Compare)
	at := j.lastSent.Add(j.gather())
	for _, due := range dues {
		if due.After(at) && due.Sub(first) <= j.gather() {
			at = due
		}
	}
	return at, true
}
