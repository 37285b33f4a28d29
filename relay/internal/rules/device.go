package rules

import (
	"encoding/json"
	"iter"
	"slices"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/state"
)

// Device is the Value of a device's entity. It is replaced and never changed.
type Device struct {
	event.Device
	private private
	// maintenanceEnds is the end of its own maintenance, on a clock that cannot be stepped. Zero is never.
	maintenanceEnds clock.Mono
}

// private is what the gateway stores about a device and does not publish.
type private struct {
	fromConfig
	senderState
	serialMemory
	// SentDetails are those that its sender last gave. The config's win over them.
	SentDetails event.Details `json:"sent_details,omitzero"`
	// BeforeSilence is what a silent device last said of itself, which a heartbeat brings back. It has no Info or Levels.
	BeforeSilence *devices.Reading `json:"before_silence,omitempty"`
}

// fromConfig is what the config last gave a device.
type fromConfig struct {
	// Configured devices are removed when they leave the config.
	Configured bool `json:"configured,omitempty"`
	// Polled, Named and Grouped say that its reading, name or group came by the config, and so go when that stops giving them.
	Polled  bool `json:"polled,omitempty"`
	Named   bool `json:"named,omitempty"`
	Grouped bool `json:"grouped,omitempty"`
}

// deviceOf gives nil for an entity that is nil, removed, or no device.
func deviceOf(e *state.Entity) *Device {
	if e == nil {
		return nil
	}
	d, _ := e.Value.(*Device)
	return d
}

// FindDevice gives a device that exists, or nil.
func FindDevice(tx *state.Txn, id string) *Device {
	return deviceOf(tx.Entity(event.DevicePrefix + id))
}

// FindCommitted is FindDevice for the committed state.
func FindCommitted(committed *state.State, id string) *Device {
	return deviceOf(committed.Entity(event.DevicePrefix + id))
}

// IsConfigured reports whether the config lists the device. It is false for nil.
func (d *Device) IsConfigured() bool { return d != nil && d.private.Configured }

// Devices yields every committed device, in no order.
func Devices(committed *state.State) iter.Seq[*Device] {
	return func(yield func(*Device) bool) {
		for _, e := range committed.Entities() {
			if d := deviceOf(e); d != nil && !yield(d) {
				return
			}
		}
	}
}

// deviceIDs lists the devices that match, sorted so that their events come in a stable order.
func deviceIDs(tx *state.Txn, match func(*Device) bool) (ids []string) {
	for e := range tx.Entities() {
		if d := deviceOf(e); d != nil && match(d) {
			ids = append(ids, d.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// reading gives the device's true state and reasons, also under maintenance.
func (d *Device) reading() (devices.State, []string) {
	if d.Maintenance != nil {
		return d.Maintenance.State, d.Maintenance.Reasons
	}
	return d.State, d.Reasons
}

// isOffline goes by the true reading, and is false for nil.
func (d *Device) isOffline() bool {
	if d == nil {
		return false
	}
	current, _ := d.reading()
	return current == devices.Offline
}

// setPrivate stages new private data for a device that exists.
func setPrivate(tx *state.Txn, id string, p private) {
	next := *FindDevice(tx, id)
	next.private = p
	tx.SetPrivate(event.DevicePrefix+id, encode(p), &next)
}

// decoder gives both sets of rules the same Decode.
type decoder struct{}

// Decode gives a *Device for a stored device, and nil for any other entity.
func (decoder) Decode(latest event.Event, private []byte, now clock.Moment) (any, error) {
	if latest.Type != event.DeviceStatus {
		return nil, nil
	}
	d := &Device{}
	if err := json.Unmarshal(latest.Data, &d.Device); err != nil {
		return nil, err
	}
	if private != nil {
		if err := json.Unmarshal(private, &d.private); err != nil {
			return nil, err
		}
	}
	d.maintenanceEnds = maintenanceEnd(ownMaintenance(&d.Device), now)
	return d, nil
}
