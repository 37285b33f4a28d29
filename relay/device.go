package relay

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"siterelay/devices"
	"siterelay/relay/event"
)

// A level makes an event only when it has moved this far from the published one.
const levelStep = 5

// draft is a device with its true reading in State and Reasons, also under maintenance.
// Its maps, slices and pointers are shared with the committed device: replace them, never change them.
type draft struct {
	event.Device
	maintenanceEnds int64
}

func (t *txn) draft(id string) draft {
	e := t.device(id)
	if e == nil {
		d := draft{Device: event.Device{ID: id, Kind: devices.Other, State: devices.Unknown}}
		t.resumeMaintenance(&d)
		return d
	}
	d := draft{Device: *e.device, maintenanceEnds: e.maintenanceEnds}
	d.State, d.Reasons = readingOf(e.device)
	return d
}

func readingOf(d *event.Device) (devices.State, []string) {
	if d.Maintenance != nil {
		return d.Maintenance.State, d.Maintenance.Reasons
	}
	return d.State, d.Reasons
}

func (d *draft) read(reading devices.Reading) {
	d.State, d.Reasons, d.Detail, d.ReachableOnly = reading.State, reading.Reasons, reading.Detail, reading.ReachableOnly
	if reading.Info != nil {
		d.Info = reading.Info
	}
	if reading.Levels != nil {
		d.Levels = reading.Levels
	}
}

// settle derives the rest of a device from its reading, and says whether the result is worth an event.
func (t *txn) settle(d draft) (next *event.Device, changed bool) {
	next = &d.Device
	next.Cause = t.causeOf(next)
	next.Expected = t.isExpected(next.State, next.Reasons, next.Expected, next.State != devices.Online && t.isClosed(next.Group))
	if next.State == devices.Online {
		next.Incident = nil
	} else if next.Incident == nil {
		next.Incident = &event.Incident{Since: t.now.wall}
	}
	old := t.device(next.ID)
	next.Since = t.readingSince(old, next)
	if next.Maintenance != nil {
		overlay := *next.Maintenance
		overlay.State, overlay.Reasons, overlay.Since = next.State, next.Reasons, next.Since
		next.Maintenance, next.State, next.Reasons, next.Since = &overlay, devices.Maintenance, nil, t.now.wall
		if old != nil && old.device.State == devices.Maintenance {
			next.Since = old.device.Since
		}
	}
	return next, old == nil || !sameDevice(old.device, next)
}

// readingSince gives the age of a reading. A reason that goes leaves the others as old as they were.
func (t *txn) readingSince(old *entity, next *event.Device) int64 {
	if old == nil {
		return t.now.wall
	}
	state, reasons := readingOf(old.device)
	isNew := func(reason string) bool { return !slices.Contains(reasons, reason) }
	switch m := old.device.Maintenance; {
	case state != next.State || slices.ContainsFunc(next.Reasons, isNew):
		return t.now.wall
	case m == nil:
		return old.device.Since
	case m.Since != 0:
		return m.Since
	case old.device.Incident != nil: // Format 1 did not keep the age under a maintenance.
		return old.device.Incident.Since
	}
	return old.device.Since
}

func sameDevice(a, b *event.Device) bool {
	return a.State == b.State && a.Detail == b.Detail && slices.Equal(a.Reasons, b.Reasons) &&
		a.Kind == b.Kind && a.Name == b.Name && a.Group == b.Group &&
		a.ReachableOnly == b.ReachableOnly && a.Cause == b.Cause && a.Expected == b.Expected &&
		maps.Equal(a.Info, b.Info) &&
		maps.EqualFunc(a.Levels, b.Levels, func(x, y int) bool { return max(x-y, y-x) < levelStep }) &&
		reflect.DeepEqual(a.Incident, b.Incident) && sameMaintenance(a.Maintenance, b.Maintenance)
}

// sameMaintenance leaves out Since, which follows from the reading.
func sameMaintenance(a, b *event.Maintenance) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Reason == b.Reason && a.By == b.By && a.Until == b.Until && a.State == b.State && slices.Equal(a.Reasons, b.Reasons)
}

// causeOf blames an offline parent, unless the device answered with a fault of its own.
func (t *txn) causeOf(d *event.Device) string {
	parent := t.r.writer.site.devices[d.ID].DependsOn
	if parent == "" || !isOffline(t.device(parent)) {
		return ""
	}
	noAnswer := len(d.Reasons) == 0 || slices.ContainsFunc(d.Reasons, func(reason string) bool {
		return reason == devices.ReasonUnreachable || reason == devices.ReasonSilent
	})
	if d.State == devices.Unknown || d.State == devices.Offline && noAnswer {
		return parent
	}
	return ""
}

func isOffline(e *entity) bool {
	if e == nil {
		return false
	}
	state, _ := readingOf(e.device)
	return state == devices.Offline
}

// update emits the draft if it changes anything.
func (t *txn) update(d draft, by cause) {
	if next, changed := t.settle(d); changed {
		t.emitDevice(next, encode(next), d.maintenanceEnds, by)
	}
}

func (t *txn) emitDevice(d *event.Device, data []byte, maintenanceEnds int64, by cause) {
	old := t.device(d.ID)
	e := t.append(t.newEvent(event.DeviceStatus, event.DevicePrefix+d.ID, data, by), d)
	e.maintenanceEnds = maintenanceEnds
	if old == nil {
		t.deviceCount++
		t.restoreNote(d.ID)
	}
	if isOffline(old) == isOffline(e) {
		return
	}
	for _, child := range t.r.writer.site.children[d.ID] {
		if t.device(child) != nil {
			t.update(t.draft(child), cause{})
		}
	}
}

func (t *txn) remove(id string, by cause) {
	t.removeNote(id, cause{actor: by.actor})
	data := encode(event.Device{ID: id, Name: t.device(id).device.Name})
	t.emit(event.DeviceRemoved, event.DevicePrefix+id, data, by).private = private{}
	t.deviceCount--
	t.confirm(id)
	t.r.contacts.forget(id)
	delete(t.r.writer.senders, id)
}

// note gives a room's note, or nil.
func (t *txn) note(room string) *event.Note {
	e := t.entity(event.NotePrefix + room)
	if e == nil || e.removed {
		return nil
	}
	var saved struct{ Data event.Note }
	_ = json.Unmarshal(e.record.JSON, &saved) // the relay encoded it
	return &saved.Data
}

func (t *txn) removeNote(room string, by cause) {
	if e := t.entity(event.NotePrefix + room); e != nil && !e.removed {
		t.emit(event.NoteRemoved, event.NotePrefix+room, encode(map[string]string{"room": room}), by)
	}
}
