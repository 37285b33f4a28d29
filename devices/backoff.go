package devices

import (
	"strings"
	"time"
)

const (
	// leastBackOff also holds against "check now".
	leastBackOff = 5 * time.Second
	// mostBackOff bounds how long a device that answers again, or is switched off, is still shown as silent.
	mostBackOff = 2 * time.Minute
	backOffNote = "It is asked less often, since each query keeps its port from the till."
)

// backOff spaces out the probes that hold a device's one connection and get no status for it.
type backOff struct {
	pause time.Duration
	// active is set while the last verdict was such a probe's.
	active bool
	// hasAnswered tells a spell of silence, which will end, from a device that may give no status at all.
	hasAnswered bool
}

// after is given each verdict, and returns it as it is to be shown.
func (b *backOff) after(verdict Reading, driver Driver, interval time.Duration) Reading {
	holder, ok := As[PortHolder](driver)
	b.active = ok && holder.HeldPort() && hasOnly(verdict, ReasonNoStatusReply, ReasonBadReply)
	if b.active {
		b.pause = max(min(2*max(b.pause, interval), b.longest(interval)), leastBackOff, interval)
		verdict.Detail = strings.TrimSpace(verdict.Detail + " " + backOffNote)
	} else if showsLife(verdict) {
		b.pause, b.hasAnswered = 0, true
	}
	return verdict
}

func (b *backOff) longest(interval time.Duration) time.Duration {
	if b.hasAnswered {
		return min(10*interval, mostBackOff)
	}
	return mostBackOff
}
