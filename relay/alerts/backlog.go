package alerts

import "time"

// A site that was cut off sends its hub hours of events in a moment. They are judged by the site's own times.
const (
	// lateAfter is the age at which a mirrored event is history, and forgottenAfter that at which it is no longer news.
	lateAfter      = 30 * time.Second
	forgottenAfter = 24 * time.Hour
)

// delay is how long ago a change on a hub happened. It is zero for one that is in time, and on a gateway.
func (c change) delay(now time.Time) time.Duration {
	if age := now.Sub(time.UnixMilli(c.event.At)); c.Site != "" && age >= lateAfter {
		return age
	}
	return 0
}

// outage is a mirrored device's present trouble.
type outage struct {
	began time.Time
	last  change
}

// followOutage finds trouble that outlasted the hold, and was over before the hub heard.
func (j *judge) followOutage(s *subject, c change, troubled bool, now time.Time) {
	at := time.UnixMilli(c.event.At)
	switch delay := c.delay(now); {
	case c.Site == "" || c.veiled():
	case troubled && s.outage == nil:
		s.outage = &outage{at, c}
	case troubled:
		s.outage.last = c
	case s.outage != nil:
		if delay > 0 && delay < forgottenAfter && s.told == "" && s.outage.last.Cause == "" && at.Sub(s.outage.began) >= j.Hold {
			s.missed = &s.outage.last
		}
		s.outage = nil
	}
}
