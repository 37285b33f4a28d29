package client

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"siterelay/relay/event"
)

// remembered is how many applied ids a client keeps.
const remembered = 5000

// These come only from a hub. A site's data has the shape of a device's.
const (
	SiteStatus  = "site.status"
	SiteRemoved = "site.removed"
	sitePrefix  = "site/"
)

// verdict is what the reducer makes of one event.
type verdict int

const (
	applies verdict = iota
	duplicate
	late
	// jumps means that a version of the entity is missing.
	jumps
)

// state is the reducer: the latest event of each entity, and what makes applying idempotent.
type state struct {
	held map[string]event.Event
	seen recent
}

func newState() *state {
	return &state{held: map[string]event.Event{}, seen: recent{has: map[string]bool{}}}
}

func (s *state) judge(e event.Event, cursor int64) verdict {
	if s.seen.has[e.ID] {
		return duplicate
	}
	held, isHeld := s.held[e.Entity]
	switch {
	case e.Seq <= cursor, e.Version <= held.Version:
		return late
	case isHeld && e.Version > held.Version+1:
		return jumps
	}
	return applies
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
		return e, hasState(e) && names(e, event.DevicePrefix)
	case SiteStatus:
		return e, hasState(e) && names(e, sitePrefix)
	case SiteRemoved:
		return e, names(e, sitePrefix)
	case event.DeviceRemoved:
		return e, names(e, event.DevicePrefix)
	case event.NoteRemoved:
		return e, names(e, event.NotePrefix)
	case event.NoteSaved:
		var note *event.Note
		return e, json.Unmarshal(e.Data, &note) == nil && note != nil && names(e, event.NotePrefix)
	}
	return e, false
}

func hasState(e event.Event) bool {
	var device event.Device
	return json.Unmarshal(e.Data, &device) == nil && device.ID != "" && device.State != ""
}

func names(e event.Event, prefix string) bool {
	return len(e.Entity) > len(prefix) && strings.HasPrefix(e.Entity, prefix)
}

// recent is a set that forgets its oldest id once it is full.
type recent struct {
	has    map[string]bool
	order  []string
	oldest int
}

func (r *recent) add(id string) {
	switch {
	case r.has[id]:
	case len(r.order) < remembered:
		r.order = append(r.order, id)
	default:
		delete(r.has, r.order[r.oldest])
		r.order[r.oldest] = id
		r.oldest = (r.oldest + 1) % remembered
	}
	r.has[id] = true
}
