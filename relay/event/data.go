package event

import "siterelay/devices"

// Device is the data of a device.status event. In device.removed only ID and Name are set.
type Device struct {
	ID      string        `json:"id"`
	Kind    devices.Kind  `json:"kind,omitempty"`
	Name    string        `json:"name,omitempty"`
	Group   string        `json:"group,omitempty"`
	State   devices.State `json:"state,omitempty"`
	Reasons []string      `json:"reasons,omitempty"`
	Detail  string        `json:"detail,omitempty"`
	// Since is when State last changed.
	Since         int64             `json:"since,omitempty"`
	Info          map[string]string `json:"info,omitempty"`
	Levels        map[string]int    `json:"levels,omitempty"`
	ReachableOnly bool              `json:"reachable_only,omitempty"`
	// Cause is the id of the offline device that this one depends on, while this one gives no answer.
	Cause string `json:"cause,omitempty"`
	// Expected marks a device that is not online outside its opening hours.
	Expected    bool         `json:"expected,omitempty"`
	Incident    *Incident    `json:"incident,omitempty"`
	Maintenance *Maintenance `json:"maintenance,omitempty"`
	// Site is set on a hub.
	Site string `json:"site,omitempty"`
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
}

// Note is the data of a note.saved event.
type Note struct {
	Room string `json:"room"`
	Text string `json:"text"`
	By   string `json:"by"`
}
