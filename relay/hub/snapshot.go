package hub

import (
	"bytes"
	"cmp"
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
	s.replace(stage, p.changes, m.wall())
	s.Cursor, s.Host = p.at, e.Host
	return applied
}

// replace writes only what has changed, so that a resynchronisation that finds nothing new makes no event and no alert.
// Of what did change, the hub has missed the steps since it last had every event.
func (s *site) replace(stage relay.Stage, changes map[string]event.Event, now int64) {
	// A change that it missed may have put the device's unconfirmed time in doubt too.
	gap, latest := max(min(s.Known, cmp.Or(s.UnconfirmedFrom, s.Known)), 1), s.Known
	s.removeAllBut(stage, changes, gap)
	for _, entity := range slices.Sorted(maps.Keys(changes)) {
		change, held := s.timeOld(changes[entity], now), stage.Data(entity)
		isDevice := change.Type == event.DeviceStatus
		if held != nil && isDevice {
			held = unmask(held)
		}
		if bytes.Equal(held, change.Data) && (change.At <= s.Known || !isDevice) {
			continue
		}
		if isDevice && held != nil {
			change.UnwatchedSince = min(gap, cmp.Or(change.UnwatchedSince, gap))
		}
		// A restored site may go back to an older state, or bring back a device. That holds from now on.
		if change.At < s.Known {
			change.At = now
		}
		s.put(stage, change)
		latest = max(latest, change.At)
	}
	s.Known = max(latest, 1)
}

// removeAllBut removes what is not kept. unwatchedSince is set if that may have gone at any time since then.
func (s *site) removeAllBut(stage relay.Stage, kept map[string]event.Event, unwatchedSince int64) {
	for _, entity := range slices.Sorted(maps.Keys(s.sizes)) {
		if _, stays := kept[entity]; stays {
			continue
		}
		removal := event.Event{Type: event.NoteRemoved, Entity: entity}
		if id, isDevice := strings.CutPrefix(entity, event.DevicePrefix); isDevice {
			removal.Type, removal.Data = event.DeviceRemoved, backhaul.Encode(event.Device{ID: id, Site: s.name})
			removal.UnwatchedSince = unwatchedSince
		} else {
			removal.Data = backhaul.Encode(event.Note{Room: strings.TrimPrefix(entity, event.NotePrefix)})
		}
		s.put(stage, removal)
	}
}
