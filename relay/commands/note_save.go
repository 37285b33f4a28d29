package commands

import (
	"siterelay/relay/event"
	"siterelay/relay/internal/rules"
	"siterelay/relay/tokens"
)

const maxNoteCharacters = 4000

// noteSave replaces the note of a device or of the site, unless someone else has changed it meanwhile.
func noteSave() handler {
	return handler{name: "note.save", role: tokens.Operator, args: &noteSaveArgs{}}
}

type noteSaveArgs struct {
	Room string `json:"room"`
	// Text may be empty, but not left out.
	Text *string `json:"text"`
	// BaseVersion is that of the note that was edited, or 0 if there was none.
	BaseVersion int64 `json:"base_version"`
	// BaseText is the text that was edited, and takes the place of BaseVersion. A hub and its site each count a note's
	// versions for themselves, so only this means the same to both.
	BaseText *string `json:"base_text"`
	// Outdated is a hub's word that BaseVersion is not that of its copy. Only the site knows whether this is a repeat.
	Outdated bool `json:"outdated"`
}

func (a *noteSaveArgs) entity() string { return event.NotePrefix + a.Room }

func (a *noteSaveArgs) target() *string { return &a.Room }

func (a *noteSaveArgs) check([]string) error {
	if a.Room == "" || a.Text == nil || a.BaseVersion < 0 {
		return refuse(Invalid, "args needs a room, a text and a base_version of 0 or more")
	}
	return checkText("note", *a.Text, maxNoteCharacters)
}

// translate replaces a version of the hub's copy with its text.
func (a *noteSaveArgs) translate(held Held) {
	if a.BaseText != nil {
		return
	}
	text, version := held.note()
	if version == a.BaseVersion {
		a.BaseText = &text
	} else {
		a.Outdated = true
	}
}

func (a *noteSaveArgs) apply(c *call) error {
	if !c.hasRoom(a.Room) {
		return refuse(NotFound, "there is no room %.64q", a.Room)
	}
	if err := a.checkBase(c); err != nil {
		return err
	}
	rules.SaveNote(c.tx, event.Note{Room: a.Room, Text: *a.Text, By: c.Actor}, c.origin())
	return nil
}

// checkBase refuses to replace a text that the caller has not seen.
func (a *noteSaveArgs) checkBase(c *call) error {
	if a.Outdated || (a.BaseText != nil && *a.BaseText != rules.NoteText(c.tx, a.Room)) {
		return refuse(Conflict, "someone else has changed the note")
	}
	if version, mayReplace := rules.NoteVersion(c.tx, a.Room, a.BaseVersion); a.BaseText == nil && !mayReplace {
		return refuse(Conflict, "the note is at version %d, not %d: someone else has changed it", version, a.BaseVersion)
	}
	return nil
}
