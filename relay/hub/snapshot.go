package hub

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// pages is a snapshot that has not all arrived. None of it is shown until it has.
type pages struct {
	at             event.Cursor
	next           int
	changes        map[string]event.Event
	devices, bytes int
}

func (p *pages) add(changes []event.Event) {
	if p.changes == nil {
		p.changes = map[string]event.Event{}
	}
	count := func(change event.Event, n int) {
		if p.bytes += n * len(change.Data); change.Type == event.DeviceStatus {
			p.devices += n
		}
	}
	for _, change := range changes {
		count(p.changes[change.Entity], -1)
		if delete(p.changes, change.Entity); change.Entity != "" && !event.Removes(change.Type) {
			p.changes[change.Entity] = change
			count(change, 1)
		}
	}
}

func (m *mirror) takePage(stage relay.Stage, s *site, e entry) outcome {
	if s.reached(e.Cursor) {
		return duplicate
	}
	if e.Page == 0 {
		s.pages = &pages{at: e.Cursor}
	}
	p := s.pages
	if p != nil && p.at == e.Cursor && e.Page < p.next {
		return duplicate
	}
	if s.pages = nil; p == nil || p.at != e.Cursor || e.Page > p.next {
		return skipped
	}
	p.add(e.changes)
	if s.tooLarge = !m.options.fits(p.devices, p.bytes); s.tooLarge {
		return skipped
	}
	if p.next++; !e.Done {
		s.pages = p
		return applied
	}
	s.replace(stage, p.changes)
	s.cursor = p.at
	return applied
}

// replace writes only what differs, so that a resynchronisation that changes nothing makes no event and no alert.
func (s *site) replace(stage relay.Stage, changes map[string]event.Event) {
	s.removeAllBut(stage, changes)
	for _, entity := range slices.Sorted(maps.Keys(changes)) {
		change, held := changes[entity], stage.Data(entity)
		if held != nil && change.Type == event.DeviceStatus {
			held = unveil(held)
		}
		if !bytes.Equal(held, change.Data) {
			s.put(stage, change)
		}
	}
}

func (s *site) removeAllBut(stage relay.Stage, kept map[string]event.Event) {
	for _, entity := range slices.Sorted(maps.Keys(s.sizes)) {
		if _, stays := kept[entity]; stays {
			continue
		}
		removal := event.Event{Type: noteRemoved, Entity: entity}
		if id, isDevice := strings.CutPrefix(entity, event.DevicePrefix); isDevice {
			removal.Type, removal.Data = event.DeviceRemoved, backhaul.Encode(event.Device{ID: id, Site: s.name})
		} else {
			removal.Data = backhaul.Encode(event.Note{Room: strings.TrimPrefix(entity, event.NotePrefix)})
		}
		s.put(stage, removal)
	}
}
