package rules

import (
	"cmp"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/state"
)

// Draft is a copy of a device to change, and then to give to Gateway.Update.
// Its State and Reasons are the true reading, also under maintenance, and its Maintenance is never the site's.
// Its maps, slices and pointers are shared with the stored device: replace them, never change them.
type Draft struct {
	event.Device
	maintenanceEnds clock.Mono
	// old is the device that it was copied from, or nil for a new one.
	old *Device
}

// Edit gives a Draft of a device that exists.
func Edit(d *Device) Draft {
	draft := Draft{Device: d.Device, maintenanceEnds: d.maintenanceEnds, old: d}
	draft.State, draft.Reasons = d.reading()
	draft.Maintenance = ownMaintenance(&d.Device)
	return draft
}

// editOrCreate gives a Draft of a device, which starts as unknown if it is new.
func editOrCreate(tx *state.Txn, id string) Draft {
	if d := FindDevice(tx, id); d != nil {
		return Edit(d)
	}
	draft := Draft{Device: event.Device{ID: id, Kind: devices.Other, State: devices.Unknown}}
	draft.resumeMaintenance(findRetained(tx, id).Maintenance, tx.Now)
	return draft
}

// setReading replaces the reading. Info and Levels are kept if it has none.
func (d *Draft) setReading(reading devices.Reading) {
	d.State = reading.State
	d.Reasons = reading.Reasons
	d.Detail = reading.Detail
	d.ReachableOnly = reading.ReachableOnly
	if reading.Info != nil {
		d.Info = reading.Info
	}
	if reading.Levels != nil {
		d.Levels = reading.Levels
	}
}

// setLabels replaces those that are not empty. They must be free of card numbers.
func (d *Draft) setLabels(name, group string, kind devices.Kind) {
	d.Name = cmp.Or(name, d.Name)
	d.Group = cmp.Or(group, d.Group)
	d.Kind = cmp.Or(kind, d.Kind)
}
