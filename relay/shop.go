package relay

import (
	"iter"
	"slices"

	"siterelay/devices"
	"siterelay/relay/coverage"
	"siterelay/relay/event"
	"siterelay/relay/internal/rules"
	"siterelay/relay/internal/state"
)

// Devices gives every device that exists, in no order. Callers share their maps and slices, and must not change them.
func (r *Relay) Devices() []event.Device {
	var held []*rules.Device
	r.log.View(func(s *state.State) { held = listDevices(s) })
	list := make([]event.Device, len(held))
	for i, d := range held {
		list[i] = d.Device
	}
	return list
}

// CurrentDevices yields Devices for whoever cannot mark one as unconfirmed, as in a count: those are unknown, unless in maintenance.
func (r *Relay) CurrentDevices() iter.Seq[event.Device] {
	return func(yield func(event.Device) bool) {
		for d, unconfirmed := range r.EachDevice() {
			if unconfirmed && d.Maintenance == nil {
				d.State = devices.Unknown
				d.Reasons = nil
			}
			if !yield(d) {
				return
			}
		}
	}
}

// EachDevice yields the Devices of one moment, and whether each was unconfirmed. It holds no lock meanwhile, and copies one at a time.
func (r *Relay) EachDevice() iter.Seq2[event.Device, bool] {
	return func(yield func(event.Device, bool) bool) {
		var held []*rules.Device
		var unconfirmed *event.Unconfirmed
		r.log.View(func(s *state.State) {
			held = listDevices(s)
			unconfirmed = s.Unconfirmed()
		})
		for _, d := range held {
			if !yield(d.Device, unconfirmed.Has(d.ID)) {
				return
			}
		}
	}
}

// listDevices copies no device, since the writer waits for it. A committed one never changes.
func listDevices(s *state.State) []*rules.Device {
	return slices.AppendSeq(make([]*rules.Device, 0, s.Count(event.DevicePrefix)), rules.Devices(s))
}

// HasRoom reports whether room is the site or a device that exists.
func (r *Relay) HasRoom(room string) (exists bool) {
	r.log.View(func(s *state.State) { exists = rules.HasRoom(s, room) })
	return exists
}

// Configured reports whether the config lists a device, which therefore cannot be removed by a command.
func (r *Relay) Configured(id string) (listed bool) {
	r.log.View(func(s *state.State) { listed = rules.FindCommitted(s, id).IsConfigured() })
	return listed
}

// SiteMaintenance gives that of a gateway's whole site, or nil. A hub has each site's in its status.
func (r *Relay) SiteMaintenance() (m *event.SiteMaintenance) {
	r.log.View(func(s *state.State) { m = rules.SiteMaintenance(s) })
	return m
}

// MarkSeen notes that a polled device answered, whether or not its reading changed.
func (r *Relay) MarkSeen(id string) { r.lastSeen.Record(id, r.log.Now()) }

// LastSeen gives when a device last answered or reported, in Unix milliseconds, or 0 if not since the start.
func (r *Relay) LastSeen(id string) int64 { return r.lastSeen.At(id).UnixMilli() }

// HoursAndNeeds is Coverage without the watched time. It decodes the whole record, so keep it until HoursVersion changes.
func (r *Relay) HoursAndNeeds() coverage.Record {
	return rules.DecodeHours(r.Checkpoint(rules.HoursCheckpoint), r.Now())
}

// Coverage gives when this gateway was watching, and its hours and needs. It names no zone.
func (r *Relay) Coverage() coverage.Record {
	record := r.HoursAndNeeds()
	record.Watched = r.WatchedTime().Spans
	return record
}

// HoursVersion grows whenever the hours or the needs change.
func (r *Relay) HoursVersion() int64 { return r.checkpointVersion(rules.HoursCheckpoint) }

func (r *Relay) checkpointVersion(name string) (version int64) {
	r.log.View(func(s *state.State) { version = s.CheckpointVersion(name) })
	return version
}

// PublishCount grows whenever HoursVersion or any CheckpointVersion does.
func (r *Relay) PublishCount() (count int64) {
	r.log.View(func(s *state.State) { count = s.PublishCount() })
	return count
}

// ClockTrusted is false while the wall clock is not set, or has lost time. The shop then counts as open.
// It may become true with no sign on Changed.
func (r *Relay) ClockTrusted() bool { return r.log.ClockTrusted() }
