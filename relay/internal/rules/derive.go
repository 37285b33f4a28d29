package rules

import (
	"maps"
	"slices"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/clock"
)

// circumstances is everything outside a device that its derived fields depend on.
type circumstances struct {
	now clock.Wall
	// offlineParent is the id of the device that this one depends on, if that is offline.
	offlineParent string
	// closed says that the device's group is outside its opening hours.
	closed bool
	// justStarted says that a stored reading may still be last night's.
	justStarted bool
	// siteMaintenance is nil unless the whole site is in maintenance.
	siteMaintenance *event.SiteMaintenance
}

// derive gives the device as it is published: the draft, with all that follows from its reading.
func derive(draft Draft, c circumstances) event.Device {
	next := withSiteMaintenance(draft.Device, c.siteMaintenance)
	next.Cause = causeOf(draft.State, draft.Reasons, c.offlineParent)
	next.Expected = isExpected(draft.State, draft.Reasons, draft.Expected, c)
	next.Incident = incidentAfter(draft.Incident, draft.State, c.now)
	next.Since = readingSince(draft, c.now)
	if next.Maintenance != nil {
		next = overlayMaintenance(next, draft.old, c.now)
	}
	return next
}

// causeOf blames an offline parent, unless the device answered with a fault of its own.
func causeOf(current devices.State, reasons []string, offlineParent string) string {
	if offlineParent == "" {
		return ""
	}
	noAnswer := len(reasons) == 0 ||
		slices.Contains(reasons, devices.ReasonUnreachable) ||
		slices.Contains(reasons, devices.ReasonSilent)
	if current == devices.Unknown || (current == devices.Offline && noAnswer) {
		return offlineParent
	}
	return ""
}

// isExpected reports whether a reading is an outage that needs nobody.
// A gateway that is switched on with the shop does not call last night's outages news before it has asked the devices.
func isExpected(current devices.State, reasons []string, wasExpected bool, c circumstances) bool {
	if current == devices.Online {
		return false
	}
	excused := c.closed || (wasExpected && c.justStarted)
	return excused && !event.Urgent(reasons)
}

// readingSince gives when the draft's reading began. A reason that goes leaves the others as old as they were.
func readingSince(draft Draft, now clock.Wall) int64 {
	old := draft.old
	if old == nil {
		return now.UnixMilli()
	}
	oldState, oldReasons := old.reading()
	isNew := func(reason string) bool { return !slices.Contains(oldReasons, reason) }
	switch {
	case oldState != draft.State || slices.ContainsFunc(draft.Reasons, isNew):
		return now.UnixMilli()
	case old.Maintenance == nil:
		return old.Since
	case old.Maintenance.Since != 0:
		return old.Maintenance.Since
	case old.Incident != nil: // Database format 1 did not keep the age under a maintenance.
		return old.Incident.Since
	}
	return old.Since
}

// levelStep is how far a level must move from the published one to make an event.
const levelStep = 5

// sameDevice reports whether two versions of a device are too alike for an event. It leaves out Since, which follows from the rest.
func sameDevice(a, b *event.Device) bool {
	sameLabels := a.Kind == b.Kind && a.Name == b.Name && a.Group == b.Group && a.Equal(b.Details)
	sameDerived := a.Cause == b.Cause && a.Expected == b.Expected
	return sameLabels && sameDerived &&
		sameReading(a, b) &&
		sameIncident(a.Incident, b.Incident) &&
		sameMaintenance(a.Maintenance, b.Maintenance) &&
		sameSiteMaintenance(a.SiteMaintenance, b.SiteMaintenance)
}

func sameReading(a, b *event.Device) bool {
	if a.State != b.State || a.Detail != b.Detail || a.ReachableOnly != b.ReachableOnly {
		return false
	}
	isNear := func(x, y int) bool { return max(x-y, y-x) < levelStep }
	return slices.Equal(a.Reasons, b.Reasons) && maps.Equal(a.Info, b.Info) && maps.EqualFunc(a.Levels, b.Levels, isNear)
}
