package commands

import (
	"unicode/utf8"

	"siterelay/relay/internal/card"
	"siterelay/relay/internal/rules"
	"siterelay/relay/internal/state"
)

// call is what a command is carried out with.
type call struct {
	Command
	gateway *rules.Gateway
	tx      *state.Txn
}

// origin marks an event as this command's.
func (c *call) origin() rules.Origin { return rules.Origin{Command: c.ID, Actor: c.Actor} }

// findDevice gives the device that an argument names, or a Refusal. One outside the caller's groups does not exist.
func (c *call) findDevice(id string) (*rules.Device, error) {
	if id == "" {
		return nil, refuse(Invalid, "args needs a device")
	}
	d := rules.FindDevice(c.tx, id)
	if d == nil || !c.Scope.MaySeeGroup(d.Group) {
		return nil, refuse(NotFound, "there is no device %.64q", id)
	}
	return d, nil
}

// hasRoom reports whether a room exists for the caller. That of the whole site is in no group.
func (c *call) hasRoom(room string) bool {
	if d := rules.FindDevice(c.tx, room); d != nil {
		return c.Scope.MaySeeGroup(d.Group)
	}
	return rules.HasRoom(c.tx, room) && c.Scope.MaySeeGroup("")
}

// update stages a changed device.
func (c *call) update(draft rules.Draft) { c.gateway.Update(c.tx, draft, c.origin()) }

// checkText must pass everything that people type, before it goes into the log.
func checkText(what, text string, maxCharacters int) error {
	if utf8.RuneCountInString(text) > maxCharacters {
		return refuse(Invalid, "the %s is over %d characters", what, maxCharacters)
	}
	if card.Holds(text) {
		return refuse(Invalid, "the %s seems to hold a payment card number, which must never be stored: take it out and try again", what)
	}
	return nil
}
