// Package commands is the table of what people may ask a gateway to do.
package commands

import (
	"encoding/json"

	"siterelay/relay/tokens"
)

// Command asks for a change. Actor and Scope come from the caller's token, never from its message.
type Command struct {
	Actor string
	Scope tokens.Scope
	// Role gives way to Scope.
	Role tokens.Role
	// ID makes a repeat inside the dedupe window harmless.
	ID   string
	Name string
	Args json.RawMessage
}

// MaxIDBytes bounds a command's id.
const MaxIDBytes = 256

// Refusal is why a command had no effect.
type Refusal struct{ Code, Message string }

func (r *Refusal) Error() string { return r.Message }

// The codes of a Refusal.
const (
	Forbidden = "forbidden"
	Invalid   = "invalid"
	NotFound  = "not_found"
	Conflict  = "conflict"
)

// Names lists every command.
func Names() []string {
	return []string{"note.save", "maintenance.start", "maintenance.end", "incident.ack", "device.check", "device.remove"}
}
