package commands

import (
	"encoding/json"
	"unicode/utf8"

	"siterelay/relay/internal/dedupe"
	"siterelay/relay/internal/jsoncheck"
	"siterelay/relay/internal/rules"
	"siterelay/relay/internal/state"
	"siterelay/relay/tokens"
)

// Command asks for a change. Actor and Scope come from the caller's token, never from its message.
type Command struct {
	Actor string
	Scope tokens.Scope
	// Address is where the caller is, for the audit log.
	Address string
	// Site is the name of the gateway or hub that is asked.
	Site string
	// ID makes a repeat inside the dedupe window harmless.
	ID   string
	Name string
	Args json.RawMessage
}

// MaxIDBytes bounds a command's id.
const MaxIDBytes = 256

// Parsed is a command that its caller may send, with its arguments decoded.
type Parsed struct {
	command   Command
	args      arguments
	wholeSite bool
}

// Parse does all that needs no state, so that the writer need not. The error is a *Refusal.
func Parse(c Command) (*Parsed, error) {
	h, exists := lookUp(c.Name)
	switch role := RoleFor(c.Name); {
	case !c.Scope.Role.Includes(role):
		return nil, refuse(Forbidden, "this takes the %s role", role)
	case c.ID == "" || len(c.ID) > MaxIDBytes:
		return nil, refuse(Invalid, "a command needs an id of 1 to %d bytes", MaxIDBytes)
	case !exists:
		return nil, refuse(Invalid, "there is no command %.64q", c.Name)
	case !utf8.Valid(c.Args):
		return nil, refuse(Invalid, "%v", jsoncheck.ErrNotUTF8)
	}
	if len(c.Args) > 0 {
		if err := json.Unmarshal(c.Args, h.args); err != nil {
			return nil, refuse(Invalid, "%v", jsoncheck.Explain(err, "args"))
		}
	}
	if args, hasCheck := h.args.(checker); hasCheck {
		if err := args.check(jsoncheck.UnknownKeys(c.Args, h.args)); err != nil {
			return nil, err
		}
	}
	return &Parsed{command: c, args: h.args, wholeSite: h.wholeSite}, nil
}

// Entity names what the command is about.
func (p *Parsed) Entity() string { return p.args.entity() }

// Apply stages the command, and gives the seq of the event that shows its effect. The error is a *Refusal.
// A repeat of a command that succeeded stages nothing, and gives the same seq.
func (p *Parsed) Apply(gateway *rules.Gateway, tx *state.Txn) (seq int64, repeated bool, err error) {
	key := dedupe.KeyOf(p.command.Actor, p.command.ID)
	if seq, found := tx.FindID(dedupe.Commands, key); found {
		return seq, true, nil
	}
	c := &call{Command: p.command, gateway: gateway, tx: tx}
	if err := p.args.apply(c); err != nil {
		return 0, false, err
	}
	if e := tx.Entity(p.Entity()); e != nil {
		seq = e.Record.Seq
	} else if p.wholeSite {
		seq = tx.Base().Head().Seq + int64(len(tx.Events()))
	}
	tx.RememberID(dedupe.Commands, key, seq)
	return seq, false, nil
}
