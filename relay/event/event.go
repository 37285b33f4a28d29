// Package event defines the entries of the gateway's log, as they are stored and sent.
package event

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
)

// The types of event. A new type gets a new entity prefix, so that an old client loses nothing.
const (
	DeviceStatus  = "device.status"
	DeviceRemoved = "device.removed"
	NoteSaved     = "note.saved"
	NoteRemoved   = "note.removed"
	// Only a hub's log has events about sites.
	SiteStatus  = "site.status"
	SiteRemoved = "site.removed"
)

// Prefixes of entity names: a device's id, a room or a site's name follows.
const (
	DevicePrefix = "device/"
	NotePrefix   = "note/"
	SitePrefix   = "site/"
)

// Event is one change of one entity.
type Event struct {
	ID string `json:"id"`
	// Seq counts all events from 1, without holes. It is the only order there is.
	Seq int64 `json:"seq"`
	// At is Unix milliseconds by the gateway's wall clock, which may step.
	At     int64  `json:"at"`
	Type   string `json:"type"`
	Entity string `json:"entity"`
	// Version counts one entity's events from 1, through removal and return.
	Version int64 `json:"version"`
	// Data is the entity's whole state, never a patch: a Device or a Note.
	Data    json.RawMessage `json:"data"`
	Command string          `json:"command,omitempty"`
	Actor   string          `json:"actor,omitempty"`
	// UnwatchedSince means that nobody watched the device from then until At, so the change came at some time between.
	UnwatchedSince int64 `json:"unwatched_since,omitempty"`
	// SiteAt is, in an event that a hub made, the time of the site's own last event for the device.
	SiteAt int64 `json:"site_at,omitempty"`
	// Hub marks a device's event that a hub made, because the site was lost or came back. The device did not change.
	Hub bool `json:"hub,omitempty"`
}

// Record is an event encoded once, for every follower to share. Nobody changes its bytes.
type Record struct {
	Seq  int64
	At   int64
	JSON []byte
}

// MarshalJSON gives the encoded event.
func (r Record) MarshalJSON() ([]byte, error) { return r.JSON, nil }

// Decode gives the event back.
func (r Record) Decode() (Event, error) {
	var e Event
	err := json.Unmarshal(r.JSON, &e)
	return e, err
}

// Cursor is a position in the log. Seq alone is not enough: a restored database reuses numbers.
type Cursor struct {
	Epoch string `json:"epoch"`
	Seq   int64  `json:"seq"`
}

// Marshal is json.Marshal without HTML escaping, which would let "<" take six bytes of a message's limit.
func Marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

// Removes reports whether an event of this type ends its entity, which then leaves the snapshot.
func Removes(eventType string) bool { return strings.HasSuffix(eventType, ".removed") }

// Encode gives the event's record. Its Data must be valid, compact JSON.
// The bytes are Marshal's, which would spend a tenth of a busy gateway's time scanning Data again.
func Encode(e Event) Record {
	out := make([]byte, 0, len(e.Data)+len(e.ID)+len(e.Type)+len(e.Entity)+96)
	out = appendString(append(out, `{"id":`...), e.ID)
	out = strconv.AppendInt(append(out, `,"seq":`...), e.Seq, 10)
	out = strconv.AppendInt(append(out, `,"at":`...), e.At, 10)
	out = appendString(append(out, `,"type":`...), e.Type)
	out = appendString(append(out, `,"entity":`...), e.Entity)
	out = strconv.AppendInt(append(out, `,"version":`...), e.Version, 10)
	out = append(append(out, `,"data":`...), e.Data...)
	if e.Command != "" {
		out = appendString(append(out, `,"command":`...), e.Command)
	}
	if e.Actor != "" {
		out = appendString(append(out, `,"actor":`...), e.Actor)
	}
	if e.UnwatchedSince != 0 {
		out = strconv.AppendInt(append(out, `,"unwatched_since":`...), e.UnwatchedSince, 10)
	}
	if e.SiteAt != 0 {
		out = strconv.AppendInt(append(out, `,"site_at":`...), e.SiteAt, 10)
	}
	if e.Hub {
		out = append(out, `,"hub":true`...)
	}
	return Record{Seq: e.Seq, At: e.At, JSON: append(out, '}')}
}

func appendString(out []byte, text string) []byte {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		quoted, _ := Marshal(text) // a string always encodes
		return append(out, quoted...)
	}
	return append(append(append(out, '"'), text...), '"')
}
