package hub

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/internal/card"
)

const (
	// maxData leaves room in a dashboard's message for the event around it. No gateway makes more.
	maxData  = 58 << 10
	maxActor = 256
	maxEpoch = 64
)

var errMalformed = errors.New("malformed")

// entry is a message of the stream, checked and in the hub's words.
type entry struct {
	backhaul.Entry
	// changes has one for each event. Those of a type that the hub does not know have no Entity.
	changes []event.Event
	// streamSeq and size are the message's.
	streamSeq uint64
	size      int
}

func parseEntry(site string, data []byte) (e entry, err error) {
	if !backhaul.Decode(data, &e.Entry) || !validCursor(e.Cursor) || e.Page < 0 || len(e.Lineage) > backhaul.MaxLineage || len(e.Host) > maxEpoch {
		return e, errMalformed
	}
	e.size = len(data)
	for i, raw := range e.Events {
		var original event.Event
		if json.Unmarshal(raw, &original) != nil || e.Type == backhaul.Events && original.Seq != e.Seq+int64(i)+1 {
			return e, errMalformed
		}
		change, err := translate(site, original)
		if err != nil {
			return e, err
		}
		e.changes = append(e.changes, change)
	}
	e.Events = nil
	return e, nil
}

func validTime(at int64) bool { return -1<<52 < at && at < 1<<52 }

func validCursor(c event.Cursor) bool {
	return c.Epoch != "" && len(c.Epoch) <= maxEpoch && c.Seq >= 0 && c.Seq < 1<<53
}

// translate builds the hub's event from checked fields alone, so that a site can name nothing outside itself.
func translate(site string, e event.Event) (event.Event, error) {
	var (
		data  any
		valid bool
	)
	prefix, id, _ := strings.Cut(e.Entity, "/")
	prefix += "/"
	switch e.Type {
	case event.DeviceStatus, event.DeviceRemoved:
		var d event.Device
		valid = prefix == event.DevicePrefix && json.Unmarshal(e.Data, &d) == nil && d.ID == id && devices.ValidID(id) &&
			(e.Type == event.DeviceRemoved || validDevice(d))
		if d.ID, d.Site = site+":"+id, site; d.Cause != "" {
			d.Cause = site + ":" + d.Cause
		}
		// A gateway of the first release masks no card number, and excuses any reason.
		d.Expected = d.Expected && !event.Urgent(d.Reasons)
		data = card.MaskDevice(d)
	case event.NoteSaved, event.NoteRemoved:
		var n event.Note
		valid = prefix == event.NotePrefix && json.Unmarshal(e.Data, &n) == nil && n.Room == id &&
			(id == devices.SiteRoom || devices.ValidID(id))
		n.Room = site + ":" + id
		data = n
	default:
		return event.Event{}, nil
	}
	change := event.Event{
		At: e.At, Type: e.Type, Entity: prefix + site + ":" + id, Data: backhaul.Encode(data), Command: e.Command, Actor: e.Actor,
		UnwatchedSince: e.UnwatchedSince,
	}
	if !valid || !validTime(e.At) || !validTime(e.UnwatchedSince) || len(change.Data) > maxData || len(e.Command) > relay.MaxCommandID || len(e.Actor) > maxActor {
		return event.Event{}, errMalformed
	}
	return change, nil
}

func validDevice(d event.Device) bool {
	return validReading(d.State, d.Reasons) && slices.Contains(devices.Kinds(), d.Kind) && (d.Cause == "" || devices.ValidID(d.Cause)) &&
		(d.Maintenance == nil || validReading(d.Maintenance.State, d.Maintenance.Reasons))
}

func validReading(state devices.State, reasons []string) bool {
	return slices.Contains(devices.States(), state) && len(reasons) <= devices.MaxReasons &&
		!slices.ContainsFunc(reasons, func(reason string) bool { return !devices.ValidReason(reason) })
}

// SiteOf gives the site that an event on a hub is about.
func SiteOf(record event.Record) string {
	_, id, _ := strings.Cut(entityOf(record), "/")
	site, _, _ := strings.Cut(id, ":")
	return site
}

// MadeByHub reports whether an event only masks or unmasks a device, and so is no part of its site's history.
func MadeByHub(record event.Record) bool { return bytes.HasSuffix(record.JSON, []byte(`,"hub":true}`)) }

// entityOf is quick enough for every event to every client. No text of a site's comes before the entity in a record.
func entityOf(record event.Record) string {
	_, rest, _ := bytes.Cut(record.JSON, []byte(`"entity":"`))
	name, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(name)
}
