package tokens

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// companyMark begins the bracket that ends the name of everyone who signed in with a company account.
const companyMark = "(company"

// CompanyName is what a provider calls a person.
type CompanyName struct {
	Text string
	// Verified means that nobody can choose the text for themselves, as with an address that the provider has checked.
	Verified bool
}

// isCompanyName reports whether a name ends in "(company)" or "(company DIGITS)", however that is written.
func isCompanyName(name string) bool {
	key := nameKey(name)
	at := strings.LastIndex(key, companyMark)
	if at < 0 {
		return false
	}
	return strings.TrimLeft(key[at+len(companyMark):], " 0123456789abcdef") == ")"
}

// nameFor gives a person the name that they are signed in under already, or else one that nobody else has.
func (s *Store) nameFor(c *contents, who Company, name CompanyName) string {
	everyone := c.everyone()
	if at := slices.IndexFunc(everyone, who.isHolderOf); at >= 0 {
		return everyone[at].Name
	}
	isFree := func(candidate string) bool {
		key := nameKey(candidate)
		return !s.isDeclared(candidate) && !slices.ContainsFunc(everyone, func(t Token) bool { return nameKey(t.Name) == key })
	}
	text := shownName(name.Text)
	plain := text + " " + companyMark + ")"
	if name.Verified && text == name.Text && CheckName(plain) == nil && isFree(plain) {
		return plain
	}
	// The digits tell apart two people of one name, also in the history of a day on which only one of them signed in.
	digest := sha256.Sum256([]byte(who.Provider + "\x00" + who.Subject))
	if short := withDigest(text, digest[:4]); isFree(short) {
		return short
	}
	return withDigest(text, digest[:16])
}

// shownName makes one printable line of a provider's text.
func shownName(text string) string {
	printable := strings.Map(func(r rune) rune {
		if isHidden(r) {
			return ' '
		}
		return r
	}, text)
	return cmp.Or(strings.Join(strings.Fields(printable), " "), "Someone")
}

func withDigest(text string, digest []byte) string {
	tail := fmt.Sprintf(" %s %x)", companyMark, digest)
	runes := []rune(text)
	return strings.TrimSpace(string(runes[:min(len(runes), maxName-len(tail))])) + tail
}
