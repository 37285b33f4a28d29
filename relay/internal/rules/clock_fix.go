package rules

import (
	"reflect"

	"siterelay/relay/event"
	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/state"
)

// correctTimes mends the times that devices were given by a wrong clock, once that clock has been set.
// Otherwise an outage from just before would be hours or years old.
func (g *Gateway) correctTimes(tx *state.Txn, fix state.ClockFix) {
	changedSince := func(d *Device) bool { return tx.Entity(event.DevicePrefix+d.ID).Record.Seq > fix.AfterSeq }
	correct := func(at int64) int64 { return fix.Correct(clock.Wall(at)).UnixMilli() }
	for _, id := range deviceIDs(tx, changedSince) {
		old := FindDevice(tx, id)
		next := *old
		next.Device = old.WithTimes(correct)
		if next.Maintenance != nil && old.maintenanceEnds != 0 {
			next.Maintenance.Until = tx.Now.WallAt(old.maintenanceEnds).UnixMilli()
		}
		if !reflect.DeepEqual(next.Device, old.Device) {
			g.stageDevice(tx, &next, encode(next.Device), Origin{})
		}
	}
	if SiteMaintenance(tx) != nil {
		g.correctSiteMaintenance(tx)
		g.updateAll(tx, Origin{})
	}
}
