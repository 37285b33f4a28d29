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
	event.Shown
	Notices []wire.Notice `json:"notices"`
}

func (d shownDevice) shownState() devices.State {
	if d.Unconfirmed {
		return unconfirmed
	}
	return d.State
}

// deviceRemarks gives a device's reasons, and whatever else qualifies its state.
func deviceRemarks(d event.Device) string {
	remarks := slices.Clone(d.ShownReasons())
	if m := d.Maintenance; m != nil {
		remarks = append(remarks, joinNonEmpty(": ", "by "+m.By, m.Reason))
	}
	if d.Cause != "" {
		remarks = append(remarks, "because of "+d.Cause)
	}
	if d.SiteMaintenance != nil {
		remarks = append(remarks, "whole site in maintenance until "+localTime(d.SiteMaintenance.Until))
	} else if d.Expected {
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

func describeReplacement(r event.Replacement) string {
	var changes []string
	if r.NewSerial != "" {
		changes = append(changes, "serial "+r.OldSerial+" by "+r.NewSerial)
	}
	if r.NewMAC != "" {
		changes = append(changes, "MAC "+r.OldMAC+" by "+r.NewMAC)
	}
	return "Replaced: " + strings.Join(changes, ", ")
}

func shortDuration(ms int64) string { return duration.Short(time.Duration(ms) * time.Millisecond) }

func localTime(unixMilli int64) string { return time.UnixMilli(unixMilli).Format(time.DateTime) }

func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func words[T ~string](values []T) (list []string) {
	for _, value := range values {
		list = append(list, string(value))
	}
	return list
}
