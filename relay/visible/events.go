package visible

import (
	"bytes"
	"encoding/json"
	"strings"

	"siterelay/relay/event"
)

// subject splits an event's entity into its prefix and the rest.
func subject(record event.Record) (prefix, id string) {
	entity := record.Entity()
	end := strings.IndexByte(entity, '/') + 1
	return entity[:end], entity[end:]
}

// sides reports whether an event's subject was seen just before it, and just after. They differ when a device enters or leaves.
// A kind of entity that is not known here is in no group.
func (v View) sides(record event.Record) (before, after bool) {
	switch kind, _ := subject(record); {
	case !v.scope.MaySee(record.Site()):
		return false, false
	case !v.scope.LimitedToGroups() || kind == event.SitePrefix:
		return true, true
	case kind == event.NotePrefix:
		place := record.Place()
		seen := place != nil && v.seesGroup(place.Group)
		return seen, seen
	case kind == event.DevicePrefix:
		after = v.seesGroup(record.Group())
		if place := record.Place(); place != nil {
			return v.seesGroup(place.Group), after
		}
		return after, after
	}
	return false, false
}

// Follow gives what a client that follows the log is sent for one event: nothing, the event, or for a device that
// enters or leaves, also its note's coming or going. All have the event's seq. moved marks the last case.
func (v View) Follow(record event.Record) (sent []event.Record, moved bool) {
	before, after := v.sides(record)
	switch {
	case !before && !after:
		return nil, false
	case before && after:
		return []event.Record{v.redact(record, v.HasRoom)}, false
	case after:
		return append([]event.Record{v.redact(record, v.HasRoom)}, v.arrivingNote(record)...), true
	}
	return append(leavingNote(record), asRemoval(record)), true
}

// Recall is Follow for a replay by time, which is a history too. Of a device that has left it gives only the leaving.
func (v View) Recall(record event.Record) (sent []event.Record, moved bool) {
	if _, after := v.sides(record); after && v.isGone(record) {
		return nil, false
	}
	return v.Follow(record)
}

// isGone reports whether an event is about a device whose history is no longer seen.
func (v View) isGone(record event.Record) bool {
	kind, id := subject(record)
	return kind != event.SitePrefix && !v.HasPast(id)
}

// Past gives an event as a history shows it, if it does. That takes a device that was seen then, and still is.
func (v View) Past(record event.Record) (shown event.Record, seen bool) {
	before, after := v.sides(record)
	switch {
	case !before && !after, v.isGone(record):
		return event.Record{}, false
	case !after:
		return asRemoval(record), true
	}
	return v.redact(record, v.HasRoom), true
}

// Latest gives the status of a device that is seen. It may be a removal, unless the limit is to groups.
func (v View) Latest(id string) (status event.Record, found bool) {
	status, found = v.relay.Latest(event.DevicePrefix + id)
	if !found || !v.HasGroup(event.SiteOfID(id), status.Group()) {
		return event.Record{}, false
	}
	return v.redact(status, v.HasRoom), true
}

// noteIDSuffix makes the id of a note's event from that of the move which brings or takes it.
// A client would drop the note's own id and seq as ones that it has had.
const noteIDSuffix = "-note"

// arrivingNote gives the note that a device had when it entered. One that has changed since comes with that change.
func (v View) arrivingNote(entry event.Record) []event.Record {
	_, id := subject(entry)
	latest, found := v.relay.Latest(event.NotePrefix + id)
	if !found {
		return nil
	}
	note := decode(latest)
	move := decode(entry)
	if note.Version != move.Place.NoteVersion {
		return nil
	}
	note.ID = move.ID + noteIDSuffix
	note.Seq = move.Seq
	note.Command = ""
	note.Place = nil
	record := event.Encode(note)
	record.At = entry.At // by which a replay is dated
	return []event.Record{record}
}

func leavingNote(exit event.Record) []event.Record {
	move := decode(exit)
	if move.Place.NoteVersion == 0 {
		return nil
	}
	_, room := subject(exit)
	return []event.Record{event.Encode(event.Event{
		ID:      move.ID + noteIDSuffix,
		Seq:     move.Seq,
		At:      move.At,
		Type:    event.NoteRemoved,
		Entity:  event.NotePrefix + room,
		Version: move.Place.NoteVersion + 1,
		Data:    encode(map[string]string{"room": room}),
	})}
}

// asRemoval says that a device has gone. Of a move it keeps nothing but the id, since even the name may be the new group's.
func asRemoval(exit event.Record) event.Record {
	e := decode(exit)
	e.Place = nil
	if e.Type == event.DeviceRemoved {
		return event.Encode(e)
	}
	_, id := subject(exit)
	data := encode(event.Device{ID: id, Site: event.SiteOfID(id)})
	return event.Encode(event.Event{ID: e.ID, Seq: e.Seq, At: e.At, Type: event.DeviceRemoved, Entity: e.Entity, Version: e.Version, Data: data})
}

// redact takes out of an event what it says of other groups: where a device came from, a parent that is not seen,
// and a site's notices.
func (v View) redact(record event.Record, hasRoom func(id string) bool) event.Record {
	if !v.scope.LimitedToGroups() || !mayNameOthers(record) {
		return record
	}
	e := decode(record)
	e.Place = nil
	switch e.Type {
	case event.DeviceStatus:
		var d event.Mirrored
		_ = json.Unmarshal(e.Data, &d) // the relay encoded it
		if !hasRoom(d.Cause) {
			d.Cause = ""
		}
		if d.LastKnown != nil && !hasRoom(d.LastKnown.Cause) {
			d.LastKnown.Cause = ""
		}
		e.Data = encode(d)
	case event.SiteStatus:
		var site event.Site
		_ = json.Unmarshal(e.Data, &site) // the hub encoded it
		e.Data = encode(v.Site(site))
	}
	return event.Encode(e)
}

// mayNameOthers spares most events from being decoded.
func mayNameOthers(record event.Record) bool {
	has := func(key string) bool { return bytes.Contains(record.JSON, []byte(key)) }
	return has(`"place":`) || has(`"cause":`) || has(`"notices":`) || has(`"config":`)
}

func decode(record event.Record) event.Event {
	e, _ := record.Decode() // the relay encoded it
	return e
}

// encode is for plain structs, which always encode.
func encode(data any) json.RawMessage {
	encoded, _ := event.Marshal(data)
	return encoded
}
