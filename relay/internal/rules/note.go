package rules

import (
	"encoding/json"
	"strings"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/state"
)

// entityReader is a state.State or a state.Txn.
type entityReader interface {
	Entity(name string) *state.Entity
}

// HasRoom reports whether a note may be kept in room, which is the site or a device that exists.
func HasRoom(entities entityReader, room string) bool {
	return room == devices.SiteRoom || deviceOf(entities.Entity(event.DevicePrefix+room)) != nil
}

// NoteVersion gives the version of a room's note, and whether a client that edited base may replace it.
func NoteVersion(tx *state.Txn, room string, base int64) (version int64, mayReplace bool) {
	e := tx.Entity(event.NotePrefix + room)
	// A client that has seen the note go holds none, so its base is 0.
	if e == nil || (e.Removed && base == 0) {
		return 0, base == 0
	}
	return e.Version, base == e.Version
}

// NoteText gives "" for a room with no note.
func NoteText(tx *state.Txn, room string) string {
	if note := findNote(tx, room); note != nil {
		return note.Text
	}
	return ""
}

// SaveNote stages a note in place of any in its room.
func SaveNote(tx *state.Txn, note event.Note, origin Origin) {
	appendEvent(tx, origin.newEvent(tx, event.NoteSaved, event.NotePrefix+note.Room, encode(note)), nil)
}

// findNote gives a room's note, or nil.
func findNote(tx *state.Txn, room string) *event.Note {
	e := tx.Entity(event.NotePrefix + room)
	if !e.Exists() {
		return nil
	}
	var saved struct{ Data event.Note }
	_ = json.Unmarshal(e.Record.JSON, &saved) // the relay encoded it
	return &saved.Data
}

func removeNote(tx *state.Txn, room string, origin Origin) {
	name := event.NotePrefix + room
	if tx.Entity(name).Exists() {
		appendEvent(tx, origin.newEvent(tx, event.NoteRemoved, name, encode(map[string]string{"room": room})), nil)
	}
}

// orphanNotes lists the rooms that have a note and no device, in no order.
func orphanNotes(tx *state.Txn) (rooms []string) {
	for name, e := range tx.Base().Entities() {
		room, isNote := strings.CutPrefix(name, event.NotePrefix)
		if isNote && e.Exists() && !HasRoom(tx, room) {
			rooms = append(rooms, room)
		}
	}
	return rooms
}
