package rules

import (
	"slices"
	"time"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/clock"
)

// StartMaintenance puts the draft under maintenance, in place of any that it has. A length of zero has no end.
func (d *Draft) StartMaintenance(by, reason string, length time.Duration, now clock.Moment) {
	d.Maintenance = &event.Maintenance{Reason: reason, By: by}
	d.maintenanceEnds = 0
	if length > 0 {
		d.Maintenance.Until = now.Wall.Add(length).UnixMilli()
		d.maintenanceEnds = now.Mono.Add(length)
	}
}

// EndMaintenance lets the draft show its reading again.
func (d *Draft) EndMaintenance() {
	d.Maintenance = nil
	d.maintenanceEnds = 0
}

// resumeMaintenance takes up one from the past, unless it is nil or has run out.
func (d *Draft) resumeMaintenance(m *event.Maintenance, now clock.Moment) {
	if m == nil {
		return
	}
	if m.Until == 0 || clock.Wall(m.Until) > now.Wall {
		d.Maintenance = m
		d.maintenanceEnds = maintenanceEnd(m, now)
	}
}

// maintenanceEnd gives a stored maintenance's end on this run's monotonic clock, or 0 if it has none.
func maintenanceEnd(m *event.Maintenance, now clock.Moment) clock.Mono {
	if m == nil || m.Until == 0 {
		return 0
	}
	// One that ended before this run is due at once, which must not read as never.
	return max(1, now.MonoAt(clock.Wall(m.Until)))
}

// overlayMaintenance moves a device's reading into its Maintenance, and shows it as under maintenance. old may be nil.
func overlayMaintenance(d event.Device, old *Device, now clock.Wall) event.Device {
	m := *d.Maintenance
	m.State = d.State
	m.Reasons = d.Reasons
	m.Since = d.Since

	d.Maintenance = &m
	d.State = devices.Maintenance
	d.Reasons = nil
	d.Since = now.UnixMilli()
	if old != nil && old.State == devices.Maintenance {
		d.Since = old.Since
	}
	return d
}

// sameMaintenance leaves out Since, which follows from the reading.
func sameMaintenance(a, b *event.Maintenance) bool {
	if a == nil || b == nil {
		return a == b
	}
	sameTerms := a.Reason == b.Reason && a.By == b.By && a.Until == b.Until && a.WholeSite == b.WholeSite
	return sameTerms && a.State == b.State && slices.Equal(a.Reasons, b.Reasons)
}
