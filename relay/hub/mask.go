package hub

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// present gives a device's data, masked or not, as it is to be shown while its site has this status.
func present(data json.RawMessage, site Status) json.RawMessage {
	var held event.Mirrored
	_ = json.Unmarshal(data, &held) // the hub encoded it
	switch {
	case site.State == devices.Online && held.LastKnown == nil:
		return data
	case site.State == devices.Online:
		return backhaul.Encode(held.Unmasked())
	case held.LastKnown != nil:
		return backhaul.Encode(held.Unmasked().Masked(held.Since, site.Expected))
	}
	return backhaul.Encode(held.Masked(site.Since, site.Expected))
}

func unmask(data json.RawMessage) json.RawMessage {
	return present(data, Status{State: devices.Online})
}

// presentAll masks the devices among some entities if the site is not online, and unmasks them if it is.
func (s *site) presentAll(stage relay.Stage, entities iter.Seq[string]) {
	for _, entity := range slices.Sorted(entities) {
		id, isDevice := strings.CutPrefix(entity, event.DevicePrefix)
		held := stage.Data(entity)
		if held == nil || !isDevice {
			continue
		}
		data := present(held, s.shown)
		if bytes.Equal(data, held) {
			continue
		}
		change := event.Event{Type: event.DeviceStatus, Entity: entity, Data: data, Hub: true}
		// A masked device is not listed as unconfirmed, so uptime has to learn it from the log.
		if s.shown.State != devices.Online {
			change.UnwatchedSince = s.unconfirmed.stated.since(id)
		}
		stage.Put(change)
	}
}
