package alerts

import (
	"maps"
	"slices"
	"time"

	"siterelay/devices"
)

// finding is one line of a message.
type finding struct {
	change
	say devices.State
	// missed is set for trouble that came and went unannounced.
	missed *change
	// alarm is set for an urgent reason that the device no longer gives.
	alarm *change
	// behind lists the devices that are down because this one is.
	behind []string
}

func (s *subject) finding(say devices.State) finding {
	f := finding{change: s.latest, say: say, missed: s.missed}
	if s.alarm != nil && slices.ContainsFunc(news(f.actions(), s.alarm.actions()), isUrgent) {
		f.alarm = s.alarm
	}
	// Word of a reason has the reason's age.
	if say != s.told && say != urgent {
		f.Since = s.stateSince
	}
	return f
}

func (j *judge) due(now time.Time) []finding {
	var findings []finding
	behind := map[string][]string{}
	for _, entity := range slices.Sorted(maps.Keys(j.subjects)) {
		s := j.subjects[entity]
		if say, due := j.verdict(s); say != "" && !due.After(now) {
			findings = append(findings, s.finding(say))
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
		j.subjects[f.event.Entity].heard(f)
	}
}

// heard notes that people have been told f.
func (s *subject) heard(f finding) {
	told := f.say
	if s.alarm != nil {
		s.reasons.say(s.alarm.actions())
	}
	if f.alarm != nil && s.want != "" {
		told = s.want // The message has the present state too.
	}
	if s.told == flapping || told == removed {
		s.failures, s.announcements = 0, 0
	}
	if told != s.told && isTrouble(told) {
		s.announcements++
	}
	s.told, s.missed, s.alarm = told, nil, nil
	if isTrouble(told) {
		s.reasons.say(f.actions())
	} else {
		s.told, s.reasons.said = "", nil
	}
	if told == removed {
		s.reasons = reasonLog{}
	}
}
