package alerts

import (
	"maps"
	"slices"
	"time"
)

// reasonLog is what a channel keeps of one subject's reasons, as actions.
type reasonLog struct {
	// said is what the last message asked for, and heard what any has since the reasons were last steady.
	said, heard []string
	// unsure is set when the stored state does not have what was said. The first reasons seen then stand for it.
	unsure bool
	// appeared has when each present action did, and moved when any last came or went.
	appeared map[string]time.Time
	moved    time.Time
}

// see takes the present actions. Those before count as steady if they lasted for quiet.
func (l *reasonLog) see(actions []string, now time.Time, quiet time.Duration) {
	if l.unsure {
		l.unsure = false
		l.say(slices.DeleteFunc(slices.Clone(actions), isUrgent))
	}
	if slices.Equal(actions, slices.Sorted(maps.Keys(l.appeared))) {
		return
	}
	if now.Sub(l.moved) >= quiet {
		// What has been mended for that long is news when it returns.
		if left := slices.DeleteFunc(slices.Clone(l.said), func(action string) bool { return l.appeared[action].IsZero() }); len(left) > 0 {
			l.said = left
		}
		l.heard = l.said
	}
	appeared := map[string]time.Time{}
	for _, action := range actions {
		if appeared[action] = l.appeared[action]; appeared[action].IsZero() {
			appeared[action] = now
		}
	}
	l.appeared, l.moved = appeared, now
}

func (l *reasonLog) say(actions []string) {
	l.said, l.heard, l.unsure = actions, union(l.heard, actions), false
}

// due gives when a present action is to be told. One that comes and goes is told once, and again only if it stays.
func (l *reasonLog) due(hold, quiet time.Duration) (due time.Time, found bool) {
	for _, action := range news(l.said, slices.Collect(maps.Keys(l.appeared))) {
		at := l.appeared[action].Add(hold)
		if slices.Contains(l.heard, action) {
			at = l.moved.Add(quiet)
		}
		if !found || at.Before(due) {
			due, found = at, true
		}
	}
	return due, found
}

// alarming reports whether an action is too urgent to wait for a hold, and has not just been told.
// A busy printer's head overheats and cools by itself, so that does wait.
func (l *reasonLog) alarming(actions []string) bool {
	return slices.ContainsFunc(news(l.heard, actions), func(action string) bool { return isUrgent(action) && action != "overheat" })
}

// hookReasons is what a webhook keeps of one entity's reasons, as actions. It has no hold, so its clock is the events'.
type hookReasons struct {
	// Present has been so since At. Heard is what the receiver has had since the reasons were last steady.
	Present []string `json:"present,omitempty"`
	At      int64    `json:"at,omitempty"`
	Heard   []string `json:"heard,omitempty"`
}

// after gives what is kept once c is dealt with, and whether c asks for another action.
func (r hookReasons) after(c change) (next hookReasons, isNews bool) {
	actions := c.actions()
	if slices.Equal(actions, r.Present) {
		return r, false
	}
	if c.event.At-r.At >= flapGap.Milliseconds() {
		r.Heard = r.Present
	}
	return hookReasons{Present: actions, At: c.event.At, Heard: union(r.Heard, actions)}, len(news(r.Heard, actions)) > 0
}

func reasonsOf(c change) hookReasons {
	return hookReasons{Present: c.actions(), At: c.event.At, Heard: c.actions()}
}
