package hub

import (
	"encoding/json"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// veiled is a device of a site that is not online. It carries what the site last said,
// so that the site can return, even to a restarted hub, without sending everything again.
type veiled struct {
	event.Device
	LastKnown *lastKnown `json:"last_known,omitempty"`
}

// lastKnown is the fields that would mislead if they were shown as current.
type lastKnown struct {
	State       devices.State      `json:"state"`
	Reasons     []string           `json:"reasons,omitempty"`
	Detail      string             `json:"detail,omitempty"`
	Since       int64              `json:"since,omitempty"`
	Cause       string             `json:"cause,omitempty"`
	Expected    bool               `json:"expected,omitempty"`
	Incident    *event.Incident    `json:"incident,omitempty"`
	Maintenance *event.Maintenance `json:"maintenance,omitempty"`
}

func (k *lastKnown) swap(d *event.Device) {
	k.State, d.State = d.State, k.State
	k.Reasons, d.Reasons = d.Reasons, k.Reasons
	k.Detail, d.Detail = d.Detail, k.Detail
	k.Since, d.Since = d.Since, k.Since
	k.Cause, d.Cause = d.Cause, k.Cause
	k.Expected, d.Expected = d.Expected, k.Expected
	k.Incident, d.Incident = d.Incident, k.Incident
	k.Maintenance, d.Maintenance = d.Maintenance, k.Maintenance
}

// present gives a device's data, veiled or not, as it is to be shown while its site has this status.
func present(data json.RawMessage, site Status) json.RawMessage {
	var v veiled
	_ = json.Unmarshal(data, &v) // the hub encoded it
	switch online := site.State == devices.Online; {
	case online == (v.LastKnown == nil):
		return data
	case online:
		v.LastKnown.swap(&v.Device)
		v.LastKnown = nil
	default:
		v.LastKnown = &lastKnown{State: devices.Unknown, Reasons: []string{reasonUnreachable}, Since: site.Since}
		v.LastKnown.swap(&v.Device)
	}
	return backhaul.Encode(v)
}

func unveil(data json.RawMessage) json.RawMessage {
	return present(data, Status{State: devices.Online})
}
