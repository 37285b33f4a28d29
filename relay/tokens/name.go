package tokens

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	// LocalName is the actor of the Unix socket.
	LocalName = "local"
	// HubSuffix ends the name under which a hub's user acts at a site.
	HubSuffix = "@hub"
)

// maxName is in characters.
const maxName = 64

// CheckName says what is wrong with an actor's name.
func CheckName(name string) error {
	length := utf8.RuneCountInString(name)
	printable := utf8.ValidString(name) && !strings.ContainsFunc(name, isHidden)
	if length == 0 || length > maxName || !printable || strings.TrimSpace(name) != name {
		return fmt.Errorf("a name must be printable text of 1 to %d characters, with no space at either end", maxName)
	}
	return nil
}

// isHidden is false for joiners, which are part of Persian and Indic names.
func isHidden(r rune) bool { return !unicode.IsPrint(r) && !unicode.Is(unicode.Join_Control, r) }

// maxHubNameBytes is the longest name of a hub's user that gateways of every release accept.
const maxHubNameBytes = 64

// AtHub gives the name under which a hub's user acts at a site. One that would be too long ends in its digest.
func AtHub(name string) string {
	if len(name)+len(HubSuffix) <= maxHubNameBytes {
		return name + HubSuffix
	}
	tail := fmt.Sprintf("~%.6x%s", sha256.Sum256([]byte(name)), HubSuffix)
	return strings.ToValidUTF8(name[:maxHubNameBytes-len(tail)], "") + tail
}

// nameKey is the same for names that differ only in letter case, width, spacing or marks that do not show.
func nameKey(name string) string {
	shown := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Join_Control, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, name)
	folded := cases.Fold().String(norm.NFKC.String(shown))
	normal := norm.NFKC.String(folded) // folding can undo the normal form
	return strings.Join(strings.Fields(normal), " ")
}

// isReserved reports whether a name is one of those under which people act without a token of this store.
func isReserved(name string) bool {
	key := nameKey(name)
	return key == LocalName || strings.HasSuffix(key, HubSuffix)
}

// actingName is the name under which a token acts. The config, or an earlier release, may have given it a reserved one.
func actingName(name string) string {
	if isReserved(name) {
		return name + " (token)"
	}
	return name
}
