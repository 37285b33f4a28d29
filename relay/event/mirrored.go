package event

import "siterelay/devices"

// SiteUnreachable is the reason of every device whose site is not online on a hub.
const SiteUnreachable = "site_unreachable"

// Mirrored is a device on a hub. While its site is not online it is masked as unknown, and carries what the site last
// said, so that the site can return, even to a restarted hub, without sending everything again.
type Mirrored struct {
	Device
	LastKnown *LastKnown `json:"last_known,omitempty"`
}

// LastKnown is the fields that would mislead if they were shown as current.
type LastKnown struct {
	State       devices.State `json:"state"`
	Reasons     []string      `json:"reasons,omitempty"`
	Detail      string        `json:"detail,omitempty"`
	Since       int64         `json:"since,omitempty"`
	Cause       string        `json:"cause,omitempty"`
	Expected    bool          `json:"expected,omitempty"`
	Incident    *Incident     `json:"incident,omitempty"`
	Maintenance *Maintenance  `json:"maintenance,omitempty"`
	// SiteMaintenance is on the masked device too, for as long as it lasts.
	SiteMaintenance *SiteMaintenance `json:"site_maintenance,omitempty"`
}

func (d Device) lastKnown() *LastKnown {
	return &LastKnown{
		State:           d.State,
		Reasons:         d.Reasons,
		Detail:          d.Detail,
		Since:           d.Since,
		Cause:           d.Cause,
		Expected:        d.Expected,
		Incident:        d.Incident,
		Maintenance:     d.Maintenance,
		SiteMaintenance: d.SiteMaintenance,
	}
}

func (d Device) with(k LastKnown) Device {
	d.State = k.State
	d.Reasons = k.Reasons
	d.Detail = k.Detail
	d.Since = k.Since
	d.Cause = k.Cause
	d.Expected = k.Expected
	d.Incident = k.Incident
	d.Maintenance = k.Maintenance
	d.SiteMaintenance = k.SiteMaintenance
	return d
}

// Masked gives the device as unknown since a time. expected says that its site is off as it should be.
func (d Device) Masked(since int64, expected bool) Mirrored {
	unknown := LastKnown{State: devices.Unknown, Reasons: []string{SiteUnreachable}, Since: since, Expected: expected, SiteMaintenance: d.SiteMaintenance}
	return Mirrored{Device: d.with(unknown), LastKnown: d.lastKnown()}
}

// Unmasked gives the device as its site last gave it.
func (m Mirrored) Unmasked() Device {
	if m.LastKnown == nil {
		return m.Device
	}
	return m.with(*m.LastKnown)
}
