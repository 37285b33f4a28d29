package commands

import (
	"encoding/json"

	"siterelay/relay/event"
)

// A hub runs no command. It finds the site that one is about, and puts its arguments in that site's terms.

// translator is for arguments that hold a version or a time, which differ between a hub's copy and its site.
type translator interface {
	translate(held Held)
}

// Held is the latest event that a hub has of a command's entity. It is zero if there is none.
type Held event.Event

func (h Held) device() event.Device {
	var copied event.Mirrored
	_ = json.Unmarshal(h.Data, &copied) // with no event, there is nothing to translate
	return copied.Unmasked()
}

// note gives version 0 for a note that does not exist.
func (h Held) note() (text string, version int64) {
	if h.Type != event.NoteSaved {
		return "", 0
	}
	var note event.Note
	_ = json.Unmarshal(h.Data, &note) // the hub encoded it
	return note.Text, h.Version
}

// SiteOf gives the site that a command to a hub is about, or "" if it names none or would be refused.
func SiteOf(c Command) string {
	parsed, err := Parse(c)
	if err != nil {
		return ""
	}
	return parsed.Site()
}

// Site gives the site that a command to a hub is about, or "" if it names none.
func (p *Parsed) Site() string {
	if p.wholeSite {
		return *p.args.target()
	}
	return event.SiteOfID(*p.args.target())
}

// ArgsForSite gives the arguments as the site must get them. It changes them in place, so it is a Parsed's last use.
func (p *Parsed) ArgsForSite(held Held) json.RawMessage {
	target := p.args.target()
	_, local := event.SplitHubID(*target)
	*target = local
	if args, translates := p.args.(translator); translates {
		args.translate(held)
	}
	encoded, _ := event.Marshal(p.args) // plain structs always encode
	return encoded
}
