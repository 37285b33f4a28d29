package relay

import "reflect"

// earliestTime is 2026-01-01 in Unix milliseconds. This program did not exist before, so an earlier clock is not set.
const earliestTime = 1_767_225_600_000

// lostTimeTolerance allows for a clock that was corrected a little while the gateway was stopped.
const lostTimeTolerance = 5 * 60_000

// clockTrusted is false while the clock is not set, or has started behind the end of the last run and is still there.
// If it was that run's clock that was wrong, this one is believed after a day.
func (r *Relay) clockTrusted(now moment) bool {
	return now.wall >= earliestTime && (now.wall >= r.lastRunEnded-lostTimeTolerance || now.mono > day)
}

func (t *txn) clockTrusted() bool { return t.r.clockTrusted(t.now) }

// restamp corrects the times that devices were given by a wrong clock, once that clock has been set.
// Otherwise an outage from just before would be years old.
func (t *txn) restamp() {
	fix := t.r.writer.clockFix
	if fix == nil {
		return
	}
	for _, id := range t.deviceIDs(func(e *entity) bool { return e.record.Seq > fix.afterSeq }) {
		old := t.device(id)
		next := old.device.WithTimes(func(at int64) int64 {
			if at < fix.from || at > fix.to {
				return at
			}
			return at + fix.step
		})
		if next.Maintenance != nil && old.maintenanceEnds != 0 {
			next.Maintenance.Until = t.now.wall + old.maintenanceEnds - t.now.mono
		}
		if !reflect.DeepEqual(&next, old.device) {
			t.emitDevice(&next, encode(next), old.maintenanceEnds, cause{})
		}
	}
}

// clockFix is a step from a wrong clock to a trusted one. The wrong one ran from from to to, after the event afterSeq.
type clockFix struct{ afterSeq, from, to, step int64 }
