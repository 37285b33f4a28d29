package alerts

import (
	"time"

	"siterelay/devices"
)

const (
	// A device is flapping once it has failed flapFailures times, or been announced flapAnnouncements times,
	// with no stable period in between.
	flapFailures      = 5
	flapAnnouncements = 2
	// Failures that are flapGap apart are unrelated, however long the hold: a busy till changes its roll every hour.
	flapGap = 5 * time.Minute
)

// flapCount counts through one spell of trouble.
type flapCount struct {
	failures       int
	announcements  int
	firstFailureAt time.Time
	lastFailureAt  time.Time
}

// stablePeriod is how long a device must stay as it is for its flapping to be over.
func (p *policy) stablePeriod() time.Duration { return max(5*p.channel.Hold, 10*time.Second) }

// countFlap is called just before d.wanted changes to wanted.
func (p *policy) countFlap(d *trackedDevice, wanted devices.State, now time.Time) {
	switch stableFor := now.Sub(d.wantedAt); {
	case stableFor >= p.stablePeriod():
		d.flaps = flapCount{}
	case stableFor >= flapGap && !isTrouble(d.wanted):
		d.flaps.failures = 0
	}
	// Trouble that changes its kind before it is announced is still one failure.
	sameFailure := isTrouble(d.wanted) && d.wanted != d.announced
	if !isTrouble(wanted) || d.suppressed || sameFailure {
		return
	}
	if d.flaps.failures == 0 {
		d.flaps.firstFailureAt = now
	}
	d.flaps.failures++
	d.flaps.lastFailureAt = now
}

// failsTooOften is false for failures that all fall within one hold, such as somebody fumbling with a cover.
func (f flapCount) failsTooOften(hold time.Duration) bool {
	return f.failures >= flapFailures && f.lastFailureAt.Sub(f.firstFailureAt) >= hold
}

// announcedTooOften reports whether one more announcement of trouble would be one too many.
func (d *trackedDevice) announcedTooOften() bool {
	// Trouble that goes on may change its kind once without being called flapping.
	if d.announced != "" {
		return d.flaps.announcements >= flapAnnouncements
	}
	return d.flaps.announcements+1 >= flapAnnouncements
}
