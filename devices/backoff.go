package devices

import "time"

const (
	// minBackoff also holds against "check now".
	minBackoff = 5 * time.Second
	// maxBackoff bounds how long a device that answers again, or is switched off, is still shown as silent.
	maxBackoff  = 2 * time.Minute
	backoffNote = "It is asked less often, since each query keeps its port from the till."
)

// backoff spaces out the probes that hold a device's only connection and get no status for it.
type backoff struct {
	// active is set while the last delivered reading came from such a probe. pause is then the wait for the next.
	active bool
	pause  time.Duration
	// hasAnswered tells a spell of silence, which will end, from a device that may give no status at all.
	hasAnswered bool
}

// record is given each reading that is delivered, and whether its probe was connected to the device.
func (b *backoff) record(reading Reading, heldPort bool, interval time.Duration) {
	b.active = heldPort && hasOnly(reading, ReasonNoStatusReply, ReasonBadReply)
	switch {
	case b.active:
		doubled := min(2*max(b.pause, interval), b.limit(interval))
		b.pause = max(doubled, minBackoff, interval)
	case deviceResponded(reading):
		b.pause = 0
		b.hasAnswered = true
	}
}

func (b *backoff) limit(interval time.Duration) time.Duration {
	if b.hasAnswered {
		return min(10*interval, maxBackoff)
	}
	return maxBackoff
}
