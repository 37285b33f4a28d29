package main

import (
	"encoding/json"
	"slices"
	"strings"

	"siterelay/relay/event"
	"siterelay/relay/trade/board"
	"siterelay/rtc/wire"
)

// siteStatus is the reply of GET /v1/snapshot. It is also what status --json prints, with Trade, Sites and Devices added.
type siteStatus struct {
	Site string `json:"site"`
	event.Cursor
	Time        int64         `json:"time"`
	Notices     []wire.Notice `json:"notices,omitempty"`
	Unconfirmed []string      `json:"unconfirmed"`
	// Trade is null from a gateway that gives no verdicts.
	Trade   []board.TextRow   `json:"trade"`
	Sites   []json.RawMessage `json:"sites,omitempty"`
	Devices []json.RawMessage `json:"devices"`
	Events  []event.Event     `json:"events"`
	// Filtered is nil without a filter.
	Filtered *filtered `json:"filter,omitempty"`

	onHub bool
}

// extractStates fills Sites and Devices from the events, and marks what is unconfirmed.
// While the gateway cannot keep state current, that is everything.
func (s *siteStatus) extractStates() {
	stale := wire.AnyStale(s.Notices)
	listed := map[string]bool{}
	for _, id := range s.Unconfirmed {
		listed[id] = true
	}
	s.Devices = []json.RawMessage{}
	s.Unconfirmed = []string{}
	for _, e := range s.Events {
		switch e.Type {
		case event.SiteStatus:
			s.Sites = append(s.Sites, event.ShownData(e.Data, stale))
		case event.DeviceStatus:
			id := strings.TrimPrefix(e.Entity, event.DevicePrefix)
			isUnconfirmed := stale || listed[id]
			if isUnconfirmed {
				s.Unconfirmed = append(s.Unconfirmed, id)
			}
			s.Devices = append(s.Devices, event.ShownData(e.Data, isUnconfirmed))
		}
	}
	slices.Sort(s.Unconfirmed)
}
