package relay

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// earliestTime is 2026-01-01 in Unix milliseconds. This program did not exist before, so an earlier clock is not set.
const earliestTime = 1_767_225_600_000

// lostTimeTolerance allows for a clock that was corrected a little while the gateway was stopped.
const lostTimeTolerance = 5 * 60_000

const clockCheckpoint = "clock"

// clockFloor is the time at which an earlier run ended, so a clock that is behind it has lost time.
// It may be that run's clock that was wrong, so the floor expires after a day of running time.
type clockFloor struct {
	Wall    int64 `json:"wall"`
	Expires int64 `json:"expires"`
}

// adoptClockFloor takes the end of the last run, or the floor that that run was still behind.
func (r *Relay) adoptClockFloor() {
	floor := clockFloor{Expires: r.clock.ranBefore + day}
	if n := len(r.spans); n > 0 {
		floor.Wall = r.spans[n-1].To
	}
	var kept clockFloor
	_ = json.Unmarshal(r.checkpoints[clockCheckpoint], &kept) // with none, no run was behind
	if kept.Wall > floor.Wall && kept.Expires > r.clock.ranBefore {
		floor = kept
	}
	r.clockFloor = floor
}

func (r *Relay) belowClockFloor(now moment) bool {
	return now.wall < r.clockFloor.Wall-lostTimeTolerance && r.clock.ranBefore+now.mono <= r.clockFloor.Expires
}

// keepClockFloor stores the floor while the clock is behind it, so that a restart does not make that clock trusted.
func (t *txn) keepClockFloor() {
	if !t.r.belowClockFloor(t.now) {
		return
	}
	if value := encode(t.r.clockFloor); !bytes.Equal(value, t.checkpoint(clockCheckpoint)) {
		t.setCheckpoint(clockCheckpoint, value)
	}
}

// clockTrusted is false while the clock is not set, or has lost time.
func (r *Relay) clockTrusted(now moment) bool {
	return now.wall >= earliestTime && !r.belowClockFloor(now)
}

func (t *txn) clockTrusted() bool { return t.r.clockTrusted(t.now) }

// restamp corrects the times that devices were given by a wrong clock, once that clock has been set.
// Otherwise an outage from just before would be hours or years old.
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

// clockFix is a step to a trusted clock. The one before ran from from to to, after the event afterSeq.
type clockFix struct{ afterSeq, from, to, step int64 }
