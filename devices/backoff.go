package devices

import (
	"strings"
	"time"
)

const (
	// leastBackOff also holds against "check now".
	leastBackOff = 30 * time.Second
	mostBackOff  = 10 * time.Minute
	backOffNote  = "It is asked less often, since each query keeps its port from the till."
)

// backOff spaces out the probes that hold a device's one connection and get no status for it.
type backOff struct {
	pause time.Duration
	// active is set while the last verdict was such a probe's.
	active bool
}

// after is given each verdict, and returns it as it is to be shown.
func (b *backOff) after(verdict Reading, driver Driver, interval time.Duration) Reading {
	holder, ok := As[PortHolder](driver)
	b.active = ok && holder.HeldPort() && hasOnly(verdict, ReasonNoStatusReply, ReasonBadReply)
	if b.active {
		b.pause = max(min(2*max(b.pause, interval), mostBackOff), leastBackOff, interval)
		verdict.Detail = strings.TrimSpace(verdict.Detail + " " + backOffNote)
	} else if showsLife(verdict) {
		b.pause = 0
	}
	return verdict
}
