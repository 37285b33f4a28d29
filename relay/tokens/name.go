package tokens

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const (
	// LocalName is the actor of the Unix socket.
	LocalName = "local"
	// HubSuffix ends the name under which a hub's user acts at a site.
	HubSuffix = "@hub"
)

// AtHub gives the name under which a hub's user acts at a site. One that would be too long ends in its digest.
func AtHub(name string) string {
	if len(name)+len(HubSuffix) <= maxName {
		return name + HubSuffix
	}
	tail := fmt.Sprintf("~%.6x%s", sha256.Sum256([]byte(name)), HubSuffix)
	return strings.ToValidUTF8(name[:maxName-len(tail)], "") + tail
}
