package relay

import (
	"siterelay/devices"
	"siterelay/relay/coverage"
	"siterelay/relay/event"
	"siterelay/relay/internal/rules"
	"siterelay/relay/internal/state"
)

// Devices gives every device that exists, in no order. Callers share their maps and slices, and must not change them.
func (r *Relay) Devices() (list []event.Device) {
	r.log.View(func(s *state.State) { list = listDevices(s) })
	return list
}

// CurrentDevices is Devices for whoever cannot mark one as unconfirmed, as in a count: those are unknown.
func (r *Relay) CurrentDevices() (list []event.Device) {
	r.log.View(func(s *state.State) {
		list = listDevices(s)
		for i, d := range list {
			if s.UnconfirmedSince(d.ID) != 0 && d.Maintenance == nil {
				list[i].State = devices.Unknown
				list[i].Reasons = nil
			}
		}
	})
	return list
}

func listDevices(s *state.State) []event.Device {
	list := make([]event.Device, 0, s.Count(event.DevicePrefix))
	for d := range rules.Devices(s) {
		list = append(list, d.Device)
	}
	return list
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

// ClockTrusted is false while the wall clock is not set, or has lost time. The shop then counts as open.
// It may become true with no sign on Changed.
func (r *Relay) ClockTrusted() bool { return r.log.ClockTrusted() }
