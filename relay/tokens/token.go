// Package tokens keeps who may do what. Tokens are stored hashed, in a file beside the database,
// so that restoring a backup never revives one.
package tokens

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Token is one credential, without its secret. Its name is the actor that others see.
type Token struct {
	Name string `json:"name"`
	Scope
	// Hash is "sha256:" and the secret's digest in hex.
	Hash    string    `json:"hash,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
	// InvitedBy names the admin on whom it depends. It is empty for what the command line or the config made.
	InvitedBy string `json:"invited_by,omitempty"`
	// Personal marks the token of one browser, made by redeeming an invitation. Any other may be shared.
	Personal bool `json:"personal,omitempty"`
	// SignedOut marks what is left of a token whose guests still depend on it. No secret matches its Hash.
	SignedOut bool `json:"signed_out,omitempty"`
	// Declared tokens come from the config, and only the config ends them.
	Declared bool `json:"declared,omitempty"`
}

// Expired reports whether the token has ended by now.
func (t Token) Expired(now time.Time) bool { return !t.Expires.IsZero() && !now.Before(t.Expires) }

// clockSlack is how far a clock may be set back without casting doubt on expiries.
const clockSlack = 24 * time.Hour

// tooSoonToJudge reports whether the token has an end, and the clock shows a time before the token can have been made.
// A sender's is spared: it reads nothing, and refusing it would show healthy devices as offline.
func (t Token) tooSoonToJudge(now time.Time) bool {
	made := t.Created
	if t.Declared {
		made = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC) // a gateway without a real-time clock starts long before
	}
	return t.Role != Device && !t.Expires.IsZero() && made.Sub(now) > clockSlack
}

const (
	maxName  = 64
	maxGlobs = 1000
)

// Check says what is wrong with a token's name, role or globs.
func (t Token) Check() error {
	// Joiners are part of Persian and Indic names.
	hidden := func(r rune) bool { return !unicode.IsPrint(r) && !unicode.Is(unicode.Join_Control, r) }
	switch {
	case t.Name == "" || utf8.RuneCountInString(t.Name) > maxName || !utf8.ValidString(t.Name) ||
		strings.ContainsFunc(t.Name, hidden) || strings.TrimSpace(t.Name) != t.Name:
		return fmt.Errorf("a name must be printable text of 1 to %d characters, with no space at either end", maxName)
	case !slices.Contains(Roles(), t.Role):
		return errors.New("the role must be viewer, operator, admin or device")
	case len(t.Devices) > 0 && !t.Role.Includes(Device):
		return errors.New("devices limits what a token may report, and only the device and admin roles report")
	case len(t.Devices)+len(t.Sites) > maxGlobs:
		return fmt.Errorf("more than %d globs", maxGlobs)
	}
	for _, glob := range slices.Concat(t.Devices, t.Sites) {
		if _, err := path.Match(glob, ""); err != nil || glob == "" || len(glob) > 256 {
			return fmt.Errorf("%.64q is not a glob, such as till-*", glob)
		}
	}
	return nil
}

// CheckNew is Check for a token that is yet to be made, which may not have a reserved name.
func (t Token) CheckNew() error {
	if isReserved(t.Name) {
		return fmt.Errorf("the name %q and those that end in %s are kept for the command line and a hub's users: choose another", LocalName, HubSuffix)
	}
	return t.Check()
}

// Local is whoever can open the data folder. They could make themselves any token, so they need none.
func Local() Token { return Token{Name: LocalName, Scope: Scope{Role: Admin}} }

// NewSecret makes a token's secret: 130 random bits, in characters that are safe in a URL and a WebSocket subprotocol.
func NewSecret() string { return "srt_" + strings.ToLower(rand.Text()) }

// Hash gives the stored form of a secret. Secrets are random, so a slow hash would add nothing.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return "sha256:" + hex.EncodeToString(sum[:])
}
