// Package tokens keeps who may do what. Tokens are stored hashed, in a file beside the database,
// so that restoring a backup never revives one.
//
// Start with Token and Scope, then Store. A token is created on the command line, declared in the config,
// redeemed from an Invitation, or minted for a short time. An invited one works only while its inviter does (inviters.go).
// One from a company sign-in works only while the config still admits that person (company.go).
package tokens

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"
)

// Token is one credential, without its secret. Its name is the actor that others see.
type Token struct {
	Name string `json:"name"`
	Scope
	// Hash is "sha256:" and the secret's digest in hex.
	Hash    string    `json:"hash,omitempty"`
	Created time.Time `json:"created,omitzero"`
	// Expires is zero for a token that does not expire.
	Expires time.Time `json:"expires,omitzero"`
	// InvitedBy names the admin on whom it depends. It is empty for what the command line or the config made.
	InvitedBy string `json:"invited_by,omitempty"`
	// Personal marks the token of one browser, made by redeeming an invitation. Any other may be shared.
	Personal bool `json:"personal,omitempty"`
	// SignedOut marks what is left of a token whose guests still depend on it. No secret matches its Hash.
	SignedOut bool `json:"signed_out,omitempty"`
	// Company is set on the token of a company sign-in, and on those of its guests. See company.go.
	Company *Company `json:"company,omitempty"`
	// Declared tokens come from the config, and only the config ends them.
	Declared bool `json:"declared,omitempty"`
}

// Local is whoever can open the data folder. They could make themselves any token, so they need none.
func Local() Token { return Token{Name: LocalName, Scope: Scope{Role: Admin}} }

// Check says what is wrong with a token's name or scope.
func (t Token) Check() error {
	if err := CheckName(t.Name); err != nil {
		return err
	}
	return t.Scope.Check()
}

// CheckNew is Check for a token that is yet to be made, which may not have a reserved name.
func (t Token) CheckNew() error {
	if isReserved(t.Name) {
		return fmt.Errorf("the name %q and those that end in %s are kept for the command line and a hub's users: choose another", LocalName, HubSuffix)
	}
	if isCompanyName(t.Name) {
		return fmt.Errorf("names that end in %s) are kept for company sign-in, which works on each of a person's devices: choose another", companyMark)
	}
	return t.Check()
}

// Expired reports whether the token has ended by now.
func (t Token) Expired(now time.Time) bool { return !t.Expires.IsZero() && !now.Before(t.Expires) }

func (t Token) outlasts(other Token) bool {
	if other.Expires.IsZero() {
		return false
	}
	return t.Expires.IsZero() || t.Expires.After(other.Expires)
}

// capExpiry makes t end no later than the token that it comes from.
func (t *Token) capExpiry(origin Token) {
	if t.outlasts(origin) {
		t.Expires = origin.Expires
	}
}

// clockSlack is how far a clock may be set back before expiries are no longer trusted.
const clockSlack = 24 * time.Hour

// clockIsBehind reports whether the token has an end, and the clock shows a time before the token can have been made.
// A device's token is exempt: it reads nothing, and refusing it would show healthy devices as offline.
func (t Token) clockIsBehind(now time.Time) bool {
	if t.Role == Device || t.Expires.IsZero() {
		return false
	}
	made := t.Created
	if t.Declared {
		made = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC) // a gateway without a real-time clock starts long before
	}
	return made.Sub(now) > clockSlack
}

// newSecret makes a token's secret: 130 random bits, in characters that are safe in a URL and a WebSocket subprotocol.
func newSecret() string { return "srt_" + strings.ToLower(rand.Text()) }

// Hash gives the stored form of a secret. Secrets are random, so a slow hash would add nothing.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return "sha256:" + hex.EncodeToString(sum[:])
}
