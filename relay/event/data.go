package event

import (
	"slices"
	"strings"

	"siterelay/devices"
)

// Device is the data of a device.status event. In device.removed only ID and Name are set.
type Device struct {
	ID      string        `json:"id"`
	Kind    devices.Kind  `json:"kind,omitempty"`
	Name    string        `json:"name,omitempty"`
	Group   string        `json:"group,omitempty"`
	State   devices.State `json:"state,omitempty"`
	Reasons []string      `json:"reasons,omitempty"`
	Detail  string        `json:"detail,omitempty"`
	// Since is when State last changed, or a reason was added: the age of what is shown.
	Since         int64             `json:"since,omitempty"`
	Info          map[string]string `json:"info,omitempty"`
	Levels        map[string]int    `json:"levels,omitempty"`
	ReachableOnly bool              `json:"reachable_only,omitempty"`
	// Cause is the id of the offline device that this one depends on, while this one gives no answer.
	Cause string `json:"cause,omitempty"`
	// Expected marks a device that is not online outside its opening hours, for no urgent reason.
	Expected    bool         `json:"expected,omitempty"`
	Incident    *Incident    `json:"incident,omitempty"`
	Maintenance *Maintenance `json:"maintenance,omitempty"`
	// SiteMaintenance is set on every device while the whole site is in maintenance.
	SiteMaintenance *SiteMaintenance `json:"site_maintenance,omitempty"`
	// Site is set on a hub.
	Site string `json:"site,omitempty"`
	// ClockShift is what a hub has added to each of the device's times, because the site's clock is off.
	ClockShift int64 `json:"clock_shift,omitempty"`
	Details
}

// WithTimes gives a copy in which each time that is set has gone through change.
func (d Device) WithTimes(change func(int64) int64) Device {
	apply := func(at *int64) {
		if *at != 0 {
			*at = change(*at)
		}
	}
	apply(&d.Since)
	if d.Incident != nil {
		d.Incident = &Incident{Since: d.Incident.Since, Acks: slices.Clone(d.Incident.Acks)}
		apply(&d.Incident.Since)
		for i := range d.Incident.Acks {
			apply(&d.Incident.Acks[i].At)
		}
	}
	if d.Maintenance != nil {
		d.Maintenance = new(*d.Maintenance)
		apply(&d.Maintenance.Since)
		apply(&d.Maintenance.Until)
	}
	if d.SiteMaintenance != nil {
		d.SiteMaintenance = new(*d.SiteMaintenance)
		apply(&d.SiteMaintenance.Until)
	}
	return d
}

// Incident lasts while a device's reading is anything but online.
type Incident struct {
	Since int64 `json:"since"`
	Acks  []Ack `json:"acks,omitempty"`
}

// Ack says that someone is on an incident.
type Ack struct {
	By string `json:"by"`
	At int64  `json:"at"`
}

// Maintenance is an operator's overlay. State and Reasons are the reading that goes on underneath.
type Maintenance struct {
	Reason string `json:"reason,omitempty"`
	By     string `json:"by"`
	// Until is zero when only maintenance.end ends it.
	Until   int64         `json:"until,omitempty"`
	State   devices.State `json:"state"`
	Reasons []string      `json:"reasons,omitempty"`
	// Since is the reading's, which the device gets back when the maintenance ends.
	Since int64 `json:"since,omitempty"`
	// WholeSite says that the device has no maintenance of its own, and that this is its SiteMaintenance.
	WholeSite bool `json:"whole_site,omitempty"`
}

// SiteMaintenance is the maintenance of a whole site. It always has an end, or a hub would never tell of a gateway that stays off.
type SiteMaintenance struct {
	Reason string `json:"reason,omitempty"`
	By     string `json:"by"`
	Until  int64  `json:"until"`
}

// Urgent reports whether any of the reasons is about security or safety, which no closing time excuses.
// It goes by words, since senders may use reasons of their own, such as "case_tampered" or "smoke_detected".
func Urgent(reasons []string) bool {
	return slices.ContainsFunc(reasons, func(reason string) bool {
		for word := range strings.SplitSeq(reason, "_") {
			if slices.Contains(UrgentWords(), word) {
				return true
			}
		}
		return false
	})
}

// UrgentWords gives the words that make a reason Urgent.
func UrgentWords() []string {
	return []string{"tamper", "tampered", "tampering", "security", "fraud", "skimmer", "skimming", "theft", "stolen", "intrusion",
		"safety", "overheat", "overheated", "overheating", "fire", "smoke"}
}

// Note is the data of a note.saved event. In note.removed only Room is set.
type Note struct {
	Room string `json:"room"`
	Text string `json:"text"`
	By   string `json:"by"`
}
