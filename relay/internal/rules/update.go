package rules

import (
	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/state"
)

// Update derives the rest of a draft, and stages an event if the device has changed.
func (g *Gateway) Update(tx *state.Txn, draft Draft, origin Origin) {
	if next := g.nextVersion(tx, draft); next != nil {
		g.stageDevice(tx, next, g.encoder.encode(&next.Device), origin)
	}
}

// nextVersion gives the device that a draft leads to, or nil if that is not worth an event.
func (g *Gateway) nextVersion(tx *state.Txn, draft Draft) *Device {
	derived := derive(draft, g.circumstancesOf(tx, &draft))
	if draft.old != nil && sameDevice(&draft.old.Device, &derived) {
		return nil
	}
	next := &Device{Device: derived, maintenanceEnds: draft.maintenanceEnds}
	if draft.old != nil {
		next.private = draft.old.private
	}
	return next
}

func (g *Gateway) circumstancesOf(tx *state.Txn, draft *Draft) circumstances {
	c := circumstances{now: tx.Now.Wall, siteMaintenance: SiteMaintenance(tx)}
	if draft.State == devices.Online {
		return c // Nothing else bears on a device that works, and hours are costly to look up.
	}
	if parent := g.shop.devices[draft.ID].DependsOn; parent != "" && FindDevice(tx, parent).isOffline() {
		c.offlineParent = parent
	}
	c.closed = g.isClosed(tx, draft.Group)
	c.justStarted = g.justStarted(tx)
	return c
}

// stageDevice stages a device's event, whose data is given encoded, and the events that follow from it.
func (g *Gateway) stageDevice(tx *state.Txn, next *Device, data []byte, origin Origin) {
	old := FindDevice(tx, next.ID)
	replaced, memory := findReplacement(old, &next.Device)
	origin.replaced = replaced
	appendEvent(tx, origin.newEvent(tx, event.DeviceStatus, event.DevicePrefix+next.ID, data), next)
	if known := next.private; known.serialMemory != memory {
		known.serialMemory = memory
		setPrivate(tx, next.ID, known)
	}
	g.scheduleSweep(next.maintenanceEnds)
	if old == nil {
		restoreRetained(tx, next.ID)
	}
	if old.isOffline() != next.isOffline() {
		g.updateChildren(tx, next.ID)
	}
}

// updateChildren derives again the devices that depend on a parent, since their Cause may have changed.
func (g *Gateway) updateChildren(tx *state.Txn, parent string) {
	for _, id := range g.shop.children[parent] {
		if child := FindDevice(tx, id); child != nil {
			g.Update(tx, Edit(child), Origin{})
		}
	}
}

// Remove stages the removal of a device and its note, and forgets all else about it.
func (g *Gateway) Remove(tx *state.Txn, d *Device, origin Origin) {
	// Only the device's own event answers the command.
	removeNote(tx, d.ID, Origin{Actor: origin.Actor})
	data := encode(event.Device{ID: d.ID, Name: d.Name})
	appendEvent(tx, origin.newEvent(tx, event.DeviceRemoved, event.DevicePrefix+d.ID, data), nil)
	confirm(tx, d.ID)
	g.options.LastSeen.forget(d.ID)
	g.clashes.forget(d.ID)
}
