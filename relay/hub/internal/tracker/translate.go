package tracker

import (
	"encoding/json"
	"slices"

	"siterelay/devices"
	"siterelay/relay/commands"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/internal/card"
	"siterelay/relay/internal/sanitize"
)

// These are in bytes, and no gateway sends more.
const (
	// maxData leaves room in a dashboard's message for the event around it.
	maxData   = 58 << 10
	maxActor  = 256
	maxReason = 2000
)

// translate turns a site's event into the hub's, in which every id is SITE:ID. It builds that from checked fields alone,
// so that a site can name nothing outside itself. An event of a later release gives the zero Event.
func translate(site string, e event.Event) (event.Event, error) {
	change := event.Event{At: e.At, Type: e.Type, Command: e.Command, Actor: e.Actor, UnwatchedSince: e.UnwatchedSince}
	switch e.Type {
	case event.DeviceStatus, event.DeviceRemoved:
		device, err := translateDevice(site, e)
		if err != nil {
			return event.Event{}, err
		}
		change.Entity = event.DevicePrefix + device.ID
		change.Data = backhaul.Encode(device)
		if e.Replaced != nil {
			change.Replaced = new(e.Replaced.WithText(sanitize.Label))
		}
	case event.NoteSaved, event.NoteRemoved:
		note, err := translateNote(site, e)
		if err != nil {
			return event.Event{}, err
		}
		change.Entity = event.NotePrefix + note.Room
		change.Data = backhaul.Encode(note)
	default:
		return event.Event{}, nil
	}
	if !withinLimits(change) {
		return event.Event{}, ErrMalformed
	}
	return change, nil
}

// isUnknownType reports whether translate passed over the event. It still counts towards the site's cursor.
func isUnknownType(change event.Event) bool { return change.Type == "" }

func translateDevice(site string, e event.Event) (event.Device, error) {
	var d event.Device
	err := json.Unmarshal(e.Data, &d)
	if err != nil || !devices.ValidID(d.ID) || e.Entity != event.DevicePrefix+d.ID {
		return event.Device{}, ErrMalformed
	}
	if e.Type == event.DeviceStatus && !validStatus(d) {
		return event.Device{}, ErrMalformed
	}
	d.ID = event.HubID(site, d.ID)
	d.Site = site
	d.ClockShift = 0
	if d.Cause != "" {
		d.Cause = event.HubID(site, d.Cause)
	}
	// A gateway of the first release lets closing time excuse any reason, and masks no card number.
	d.Expected = d.Expected && !event.Urgent(d.Reasons)
	return card.MaskDevice(d), nil
}

func translateNote(site string, e event.Event) (event.Note, error) {
	var n event.Note
	err := json.Unmarshal(e.Data, &n)
	validRoom := n.Room == devices.SiteRoom || devices.ValidID(n.Room)
	if err != nil || !validRoom || e.Entity != event.NotePrefix+n.Room {
		return event.Note{}, ErrMalformed
	}
	n.Room = event.HubID(site, n.Room)
	return n, nil
}

func withinLimits(e event.Event) bool {
	return validTime(e.At) &&
		validTime(e.UnwatchedSince) &&
		len(e.Data) <= maxData &&
		len(e.Command) <= commands.MaxIDBytes &&
		len(e.Actor) <= maxActor
}

func validStatus(d event.Device) bool {
	if d.Cause != "" && !devices.ValidID(d.Cause) {
		return false
	}
	if m := d.SiteMaintenance; m != nil && (len(m.By) > maxActor || len(m.Reason) > maxReason || !validTime(m.Until)) {
		return false
	}
	if d.Maintenance != nil && !validReading(d.Maintenance.State, d.Maintenance.Reasons) {
		return false
	}
	return slices.Contains(devices.Kinds(), d.Kind) && validReading(d.State, d.Reasons)
}

func validReading(state devices.State, reasons []string) bool {
	for _, reason := range reasons {
		if !devices.ValidReason(reason) {
			return false
		}
	}
	return slices.Contains(devices.States(), state) && len(reasons) <= devices.MaxReasons
}
