package main

import (
	"slices"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/relay/duration"
	"siterelay/relay/event"
	"siterelay/rtc/wire"
)

// This file has the words for a device, a time and a duration that several commands print.

// unconfirmed stands in place of the state of a device that the gateway has not heard from since it began to watch.
const unconfirmed devices.State = "unconfirmed"

// shownDevice is a device, or on a hub a site.
type shownDevice struct {
	event.Device
	Notices     []wire.Notice `json:"notices"`
	Unconfirmed bool          `json:"unconfirmed"`
	LastKnown   *lastKnown    `json:"last_known"`
}

// lastKnown is the stored state of a device that is shown as unknown.
type lastKnown struct {
	State   devices.State `json:"state"`
	Reasons []string      `json:"reasons,omitempty"`
}

func (d shownDevice) shownState() devices.State {
	if d.Unconfirmed {
		return unconfirmed
	}
	return d.State
}

// shownReasons gives a device's reasons. Maintenance hides those that it had before, unless they are urgent.
func shownReasons(d event.Device) []string {
	if d.Maintenance != nil && event.Urgent(d.Maintenance.Reasons) {
		return d.Maintenance.Reasons
	}
	return d.Reasons
}

// deviceRemarks gives a device's reasons, and whatever else qualifies its state.
func deviceRemarks(d event.Device) string {
	remarks := slices.Clone(shownReasons(d))
	if m := d.Maintenance; m != nil {
		remarks = append(remarks, joinNonEmpty(": ", "by "+m.By, m.Reason))
	}
	if d.Cause != "" {
		remarks = append(remarks, "because of "+d.Cause)
	}
	if d.Expected {
		remarks = append(remarks, "outside opening hours")
	}
	if d.ReachableOnly && d.State == devices.Online {
		remarks = append(remarks, "reachable only")
	}
	if d.Incident != nil {
		for _, ack := range d.Incident.Acks {
			remarks = append(remarks, ack.By+" is on it")
		}
	}
	return strings.Join(remarks, ", ")
}

func shortDuration(ms int64) string { return duration.Short(time.Duration(ms) * time.Millisecond) }

func localTime(unixMilli int64) string { return time.UnixMilli(unixMilli).Format(time.DateTime) }

func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
