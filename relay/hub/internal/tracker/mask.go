package tracker

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// While a site is not online, each of its devices is masked: it is shown as unknown, and keeps what the site last said
// under last_known. See event.Mirrored.

// masked gives a device's data as it is shown while its site has this status. One that is masked already keeps its age.
func masked(data json.RawMessage, site event.Site, now int64) json.RawMessage {
	device := decodeStored[event.Mirrored](data)
	since := site.Since
	if device.LastKnown != nil {
		since = device.Since
	}
	shown := device.Unmasked().Masked(since, site.Expected)
	// A gateway that is off cannot say that its maintenance has ended.
	if m := shown.SiteMaintenance; m != nil && m.Until <= now {
		shown.SiteMaintenance = nil
	}
	return backhaul.Encode(shown)
}

// unmasked gives a device's data as its site last gave it.
func unmasked(data json.RawMessage) json.RawMessage {
	device := decodeStored[event.Mirrored](data)
	if device.LastKnown == nil {
		return data
	}
	return backhaul.Encode(device.Unmasked())
}

// updateMasks makes the devices agree with the site's status: all of them if that has changed from before in a way that
// they show, and otherwise those that this commit has written.
func (s *Site) updateMasks(tx Tx, before event.Site) {
	entities := slices.Compact(slices.Sorted(slices.Values(s.contents.toMask)))
	s.contents.toMask = nil
	wasOnline := before.State == devices.Online
	maintenanceEnded := before.SiteMaintenance != nil && s.status.SiteMaintenance == nil
	if wasOnline != s.isOnline() || before.Expected != s.status.Expected || maintenanceEnded {
		entities = s.contents.entities()
	}
	for _, entity := range entities {
		s.updateMask(tx, entity)
	}
}

func (s *Site) updateMask(tx Tx, entity string) {
	id, isDevice := strings.CutPrefix(entity, event.DevicePrefix)
	held := tx.Data(entity)
	if !isDevice || held == nil {
		return
	}
	change := event.Event{Type: event.DeviceStatus, Entity: entity, Hub: true}
	if s.isOnline() {
		change.Data = unmasked(held)
	} else {
		change.Data = masked(held, s.status, s.tracker.wallTime())
		// A masked device is not listed as unconfirmed, so uptime has to learn that from the log.
		change.UnwatchedSince = s.unconfirmed.listed.since(id)
	}
	if !bytes.Equal(change.Data, held) {
		tx.Put(change)
	}
}
