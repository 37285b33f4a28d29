package people

import (
	"time"

	"siterelay/relay/tokens"
)

// entry is a tokens.Person as JSON. Times are Unix milliseconds.
type entry struct {
	Name string `json:"name"`
	tokens.Scope
	Status      tokens.Status `json:"status"`
	Mixed       bool          `json:"mixed,omitempty"`
	Browsers    int           `json:"browsers"`
	Keys        int           `json:"keys"`
	Since       int64         `json:"since,omitempty"`
	Expires     int64         `json:"expires,omitempty"`
	InvitedBy   string        `json:"invited_by,omitempty"`
	Invitations []invitation  `json:"invitations,omitempty"`
	Guests      []string      `json:"guests,omitempty"`
	You         bool          `json:"you,omitempty"`
	Company     bool          `json:"company,omitempty"`
	Source      string        `json:"source"`
	File        string        `json:"file,omitempty"`
	Revision    string        `json:"revision"`
}

type invitation struct {
	Role    tokens.Role `json:"role"`
	Groups  []string    `json:"groups,omitempty"`
	By      string      `json:"by,omitempty"`
	Expires int64       `json:"expires"`
}

// ended is what goes with a person who is removed.
type ended struct {
	Guests      []string `json:"guests"`
	Invitations []string `json:"invitations"`
	// Refusal says why they cannot be removed in this way, if so.
	Refusal string `json:"refusal,omitempty"`
}

// entryOf takes the file that declares the person, if one does.
func entryOf(p tokens.Person, file, you string) entry {
	e := entry{
		Name:      p.Name,
		Scope:     p.Scope,
		Status:    p.Status,
		Mixed:     p.Mixed,
		Browsers:  p.Browsers,
		Keys:      p.Keys,
		Since:     milliseconds(p.Since),
		Expires:   milliseconds(p.Expires),
		InvitedBy: p.InvitedBy,
		Guests:    p.Guests,
		You:       p.Name == you,
		Company:   p.Company,
		Source:    "managed",
		Revision:  p.Revision(),
	}
	if p.Declared {
		e.Source, e.File = "file", file
	}
	for _, open := range p.Invitations {
		e.Invitations = append(e.Invitations, invitation{open.Token.Role, open.Token.Groups, open.By, milliseconds(open.Expires)})
	}
	return e
}

// endedBy gives lists that are never null in JSON.
func endedBy(removal tokens.Removal) ended {
	e := ended{Guests: append([]string{}, removal.Guests...), Invitations: append([]string{}, removal.Withdrawn...)}
	if removal.Refusal != nil {
		e.Refusal = removal.Refusal.Error()
	}
	return e
}

func milliseconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
