package relay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"siterelay/relay/event"
	"siterelay/relay/internal/store"
)

// entity is a device or a note as of its latest event. It is replaced, never changed, so readers may keep one.
type entity struct {
	record  event.Record
	version int64
	// removed entities stay on record, so that their versions go on if they return.
	removed bool
	// device is nil for anything but a device that exists.
	device  *event.Device
	private private
	// maintenanceEnds is on the monotonic clock. Zero is never.
	maintenanceEnds int64
	// siteAt is set if a hub made the latest event.
	siteAt int64
}

// changedAt is the time of the latest event that was the entity's own.
func (e *entity) changedAt() int64 { return cmp.Or(e.siteAt, e.record.At) }

// summary is what the next event's row keeps of this one, for the day when this one is trimmed.
func (e *entity) summary() event.Summary {
	if e.device == nil {
		return event.Summary{At: e.record.At}
	}
	d := *e.device
	if e.siteAt != 0 {
		var masked struct{ Data event.Mirrored }
		_ = json.Unmarshal(e.record.JSON, &masked) // the relay encoded it
		d = masked.Data.Unmasked()
	}
	return event.Summary{At: e.changedAt(), State: string(d.State), Expected: d.Expected}
}

// private is what the gateway knows of a device and does not publish.
type private struct {
	// Configured devices leave when they leave the config.
	Configured bool `json:"configured,omitempty"`
	// Polled, Named and Grouped say that its reading, name or group came by the config, and so go when that stops giving them.
	Polled  bool `json:"polled,omitempty"`
	Named   bool `json:"named,omitempty"`
	Grouped bool `json:"grouped,omitempty"`
	// Counter is the highest version that the sender has given in its current boot.
	Counter *int64 `json:"counter,omitempty"`
	// Boots holds digests of the sender's last boots, the current one last.
	Boots []uint64 `json:"boots,omitempty"`
	// Silence is the sender's own limit, in milliseconds, for a device that is not configured with one.
	Silence int64 `json:"silence,omitempty"`
}

// equal compares Counter by identity, since each new version makes a new one.
func (p private) equal(other private) bool {
	return p.Configured == other.Configured && p.Polled == other.Polled && p.Named == other.Named && p.Grouped == other.Grouped &&
		p.Counter == other.Counter && p.Silence == other.Silence && slices.Equal(p.Boots, other.Boots)
}

func (e *entity) row(name string) store.Entity {
	row := store.Entity{Name: name}
	if e == nil {
		return row
	}
	row.Body = e.record.JSON
	if !e.private.equal(private{}) {
		row.Private = encode(e.private)
	}
	return row
}

func loadEntity(row store.Entity, now moment) (name string, _ *entity, _ error) {
	var latest event.Event
	err := json.Unmarshal(row.Body, &latest)
	e := &entity{
		record:  event.Record{Seq: latest.Seq, At: latest.At, JSON: row.Body},
		version: latest.Version,
		removed: event.Removes(latest.Type),
		siteAt:  latest.SiteAt,
	}
	if err == nil && row.Private != nil {
		err = json.Unmarshal(row.Private, &e.private)
	}
	if err == nil && latest.Type == event.DeviceStatus {
		e.device = &event.Device{}
		err = json.Unmarshal(latest.Data, e.device)
		if m := e.device.Maintenance; m != nil && m.Until != 0 {
			e.maintenanceEnds = max(1, now.mono+m.Until-now.wall)
		}
	}
	if err != nil || latest.Entity == "" || row.Name != "" && row.Name != latest.Entity {
		return "", nil, fmt.Errorf("%w: an entity is unreadable", store.ErrCorrupt)
	}
	return latest.Entity, e, nil
}
