package rules

import (
	"time"

	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/state"
)

// firstReadings is how long after a start a stored reading may still be last night's.
const firstReadings = 30 * time.Second

// hoursApply is false while the clock cannot be trusted. The shop then counts as open, since a needless alert is better than a missed one.
func (g *Gateway) hoursApply(tx *state.Txn) bool { return g.shop.hours != nil && tx.ClockTrusted }

// isClosed reports whether a group is outside its opening hours.
func (g *Gateway) isClosed(tx *state.Txn, group string) bool {
	if !g.hoursApply(tx) {
		return false
	}
	now := tx.Now.Wall.Time()
	return len(g.shop.hours.ClosedSpans(group, now, now.Add(time.Nanosecond))) > 0
}

// justStarted reports whether an outage that was expected before the start still is.
func (g *Gateway) justStarted(tx *state.Txn) bool {
	const start = clock.Mono(0)
	return g.hoursApply(tx) && tx.Now.Mono.Sub(start) < firstReadings
}
