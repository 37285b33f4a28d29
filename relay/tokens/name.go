package tokens

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	// LocalName is the actor of the Unix socket.
	LocalName = "local"
	// HubSuffix ends the name under which a hub's user acts at a site.
	HubSuffix = "@hub"
)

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
	return strings.Join(strings.Fields(norm.NFKC.String(cases.Fold().String(norm.NFKC.String(shown)))), " ")
}

// isReserved reports whether a name is one of those under which people act without a token of this store.
func isReserved(name string) bool {
	key := nameKey(name)
	return key == LocalName || strings.HasSuffix(key, HubSuffix)
}

// actor is the name under which a token acts. The config, or an earlier release, may have given it a reserved one.
func actor(name string) string {
	if isReserved(name) {
		return name + " (token)"
	}
	return name
}
