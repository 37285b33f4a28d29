package commands

import "fmt"

// Refusal is why a command had no effect.
type Refusal struct{ Code, Message string }

func (r *Refusal) Error() string { return r.Message }

// The codes of a Refusal. Sending the same command again would not help.
const (
	Forbidden = "forbidden"
	Invalid   = "invalid"
	NotFound  = "not_found"
	Conflict  = "conflict"
)

func refuse(code, format string, args ...any) error {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}
