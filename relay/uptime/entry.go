package uptime

import (
	"cmp"
	"encoding/json"
	"strings"

	"siterelay/devices"
	"siterelay/relay/event"
)

// entry is as much of a device's event as uptime needs. A report decodes every event, so it reads no more.
type entry struct {
	Seq, At        int64
	Type, Entity   string
	UnwatchedSince int64 `json:"unwatched_since"`
	SiteAt         int64 `json:"site_at"`
	Hub            bool
	Data           struct {
		Name, Group, Site string
		status
		LastKnown *status `json:"last_known"`
	}
}

// status is the part of a device that a hub masks while its site is lost.
type status struct {
	State       devices.State
	Reasons     []string
	Since       int64
	Expected    bool
	Incident    *struct{ Since int64 }
	Maintenance *struct{ State devices.State }
}

func decode(record event.Record) (e entry, isDevice bool) {
	err := json.Unmarshal(record.JSON, &e)
	return e, err == nil && (e.Type == event.DeviceStatus || e.Type == event.DeviceRemoved)
}

func (e entry) deviceID() string { return strings.TrimPrefix(e.Entity, event.DevicePrefix) }

// bucketOf counts an expected outage as closed time. That covers the sites whose hours are not on record.
func bucketOf(state devices.State, expected bool) Bucket {
	if expected {
		return Closed
	}
	return cmp.Or(Bucket(state), Unwatched)
}

// inferPrevious gives the bucket that held before the event, as far as the event itself tells.
// It is for rows of database format 1, which have no summary of the event before them.
func (e entry) inferPrevious() Bucket {
	device := e.Data
	incidentBegins := device.Incident != nil && device.Incident.Since == e.At
	neverHeard := device.State == devices.Unknown && len(device.Reasons) == 0
	switch {
	case e.Type == event.DeviceRemoved:
		return Unwatched
	case device.Site != "":
		return Unwatched // A hub stamped those events on arrival, so their times tell nothing.
	case device.Since < e.At:
		return Bucket(device.State)
	case device.Maintenance != nil:
		return Bucket(device.Maintenance.State)
	case incidentBegins && !neverHeard:
		return Online
	}
	return Unwatched
}
