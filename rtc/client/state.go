package client

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"siterelay/relay/event"
)

// maxSeenIDs is how many applied ids a client keeps.
const maxSeenIDs = 5000

// These come only from a hub. A site's data has the shape of a device's.
const (
	SiteStatus  = event.SiteStatus
	SiteRemoved = event.SiteRemoved
)

// eventOrder says how an event relates to those already applied.
type eventOrder int

const (
	inOrder eventOrder = iota
	duplicate
	late
	// skipsVersion means that a version of the entity is missing.
	skipsVersion
)

// state is the latest event of each entity, and the ids that make applying idempotent.
type state struct {
	held map[string]event.Event
	seen recentIDs
}

func newState() *state {
	return &state{held: map[string]event.Event{}, seen: recentIDs{has: map[string]bool{}}}
}

func (s *state) classify(e event.Event, cursor int64) eventOrder {
	if s.seen.has[e.ID] {
		return duplicate
	}
	held, isHeld := s.held[e.Entity]
	switch {
	case e.Seq <= cursor, e.Version <= held.Version:
		return late
	case isHeld && e.Version > held.Version+1:
		return skipsVersion
	}
	return inOrder
}

func (s *state) apply(e event.Event) {
	s.seen.add(e.ID)
	if event.Removes(e.Type) {
		delete(s.held, e.Entity)
		return
	}
	s.held[e.Entity] = e
}

func (s *state) events() []event.Event {
	return slices.SortedFunc(maps.Values(s.held), func(a, b event.Event) int {
		return cmp.Or(cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.Entity, b.Entity))
	})
}

// decodeEvent fails on a malformed event, and on a type that this client does not know.
func decodeEvent(raw json.RawMessage) (event.Event, bool) {
	var e event.Event
	if json.Unmarshal(raw, &e) != nil || e.ID == "" || e.Seq < 1 || e.Version < 1 {
		return e, false
	}
	switch e.Type {
	case event.DeviceStatus:
		return e, hasState(e) && hasEntityPrefix(e, event.DevicePrefix)
	case SiteStatus:
		return e, hasState(e) && hasEntityPrefix(e, event.SitePrefix)
	case SiteRemoved:
		return e, hasEntityPrefix(e, event.SitePrefix)
	case event.DeviceRemoved:
		return e, hasEntityPrefix(e, event.DevicePrefix)
	case event.NoteRemoved:
		return e, hasEntityPrefix(e, event.NotePrefix)
	case event.NoteSaved:
		var note *event.Note
		return e, json.Unmarshal(e.Data, &note) == nil && note != nil && hasEntityPrefix(e, event.NotePrefix)
	}
	return e, false
}

func hasState(e event.Event) bool {
	var device event.Device
	return json.Unmarshal(e.Data, &device) == nil && device.ID != "" && device.State != ""
}

func hasEntityPrefix(e event.Event, prefix string) bool {
	return len(e.Entity) > len(prefix) && strings.HasPrefix(e.Entity, prefix)
}

// recentIDs is a set that forgets its oldest id once it is full.
type recentIDs struct {
	has    map[string]bool
	order  []string
	oldest int
}

func (r *recentIDs) add(id string) {
	switch {
	case r.has[id]:
	case len(r.order) < maxSeenIDs:
		r.order = append(r.order, id)
	default:
		delete(r.has, r.order[r.oldest])
		r.order[r.oldest] = id
		r.oldest = (r.oldest + 1) % maxSeenIDs
	}
	r.has[id] = true
}
