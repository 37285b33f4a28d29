package alerts

import (
	"maps"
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
)

// subject is a device that is in trouble or maintenance, or lately was.
type subject struct {
	latest change
	// told is what people last heard, or "" if they have no reason to think it broken.
	told devices.State
	// want is what they should hear once it has lasted: a state in the filter, Online for any recovery,
	// or "" while there is nothing to say either way.
	want devices.State
	// differs is when want parted from told, and changed when want last changed.
	differs, changed time.Time
	// These count through one spell of trouble.
	firstFailure, lastFailure time.Time
	failures, announcements   int
	// excused is set while trouble goes on out of sight or out of hours. When it shows again, it is no new failure.
	excused bool
	// missed is trouble that fell due while the channel was down.
	missed *change
}

// judge decides what one channel says, and when. It does no I/O and reads no clock.
type judge struct {
	Channel
	subjects map[string]*subject
	lastSent time.Time
	// down is set from a failed attempt until a message gets through.
	down bool
}

// quiet is how long a device must be steady for its flapping to be over.
func (j *judge) quiet() time.Duration { return max(5*j.Hold, 10*time.Second) }

// gather is how long a message may wait for company, and the least time between two.
func (j *judge) gather() time.Duration { return min(max(j.Hold, time.Second), time.Minute) }

func (j *judge) wanted(c change, told devices.State) devices.State {
	inGroup := len(j.Groups) == 0 || c.isSite() ||
		slices.ContainsFunc(j.Groups, func(group string) bool { return strings.EqualFold(group, c.Group) })
	switch {
	case c.removed():
		return devices.Online
	case c.excused() || c.unread():
		return ""
	case inGroup && slices.Contains(j.States, c.State), c.State == told: // A narrower filter mends nothing.
		return c.State
	case c.State == devices.Online || c.State == devices.Degraded:
		return devices.Online
	}
	return ""
}

func isTrouble(state devices.State) bool { return state != "" && state != devices.Online }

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
		s.excused, s.want, s.changed = c.excused() && isTrouble(s.want), want, now
	}
	s.latest = c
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

// verdict gives what is to be said of s and from when, or "" for nothing.
func (j *judge) verdict(s *subject) (say devices.State, due time.Time) {
	unsteady := s.failures >= flapFailures && s.lastFailure.Sub(s.firstFailure) >= j.Hold
	switch {
	case s.want == "" || isTrouble(s.want) && j.parentOf(s) != nil:
	case s.told == flapping:
		return s.want, s.changed.Add(j.quiet())
	case unsteady:
		return flapping, s.firstFailure.Add(j.Hold)
	case s.want == s.told || s.want == devices.Online && s.told == "" && s.missed == nil:
	case isTrouble(s.want) && s.announcements+1 >= flapAnnouncements:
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
		} else if s.told == "" && s.missed == nil && !s.explains() && now.Sub(s.changed) >= j.quiet() {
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

// finding is one line of a message.
type finding struct {
	change
	say devices.State
	// missed is set for trouble that came and went unannounced.
	missed *change
	// behind lists the devices that are down because this one is.
	behind []string
}

func (j *judge) due(now time.Time) []finding {
	var findings []finding
	behind := map[string][]string{}
	for _, entity := range slices.Sorted(maps.Keys(j.subjects)) {
		s := j.subjects[entity]
		if say, due := j.verdict(s); say != "" && !due.After(now) {
			findings = append(findings, finding{change: s.latest, say: say, missed: s.missed})
		} else if parent := j.parentOf(s); parent != nil && isTrouble(s.want) {
			behind[parent.latest.event.Entity] = append(behind[parent.latest.event.Entity], s.latest.title())
		}
	}
	for i := range findings {
		findings[i].behind = behind[findings[i].event.Entity]
	}
	return findings
}

func (j *judge) sent(findings []finding, now time.Time) {
	j.lastSent, j.down = now, false
	for _, f := range findings {
		s := j.subjects[f.event.Entity]
		if s.told == flapping {
			s.failures, s.announcements = 0, 0
		}
		if s.told, s.missed = f.say, nil; f.say == devices.Online {
			s.told = ""
		} else {
			s.announcements++
		}
	}
}
