package backhaul

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
)

// Config travels in two steps. Every Beat of a site that has opted in holds a ConfigReport. A hub that finds something
// missing in it sends a ConfigChange, or fetches the site's own config, one Piece to an order. The next report is the
// only acknowledgement that counts, so either end may stop at any moment.

// OrderConfig brings a ConfigOrder, and gets a Piece for an answer.
const OrderConfig = "config"

// The limits on config.
const (
	// MaxSiteFiles and MaxSiteConfigBytes bound the hub's files at one site. The second also bounds the site's own config.
	MaxSiteFiles       = 64
	MaxSiteConfigBytes = 4 << 20
	MaxFileNameBytes   = 100
	// MaxConfigErrorBytes is how much of a gateway's reason is shown.
	MaxConfigErrorBytes = 1000
	// MaxReplaced is how many earlier ids a gateway remembers.
	MaxReplaced = 8
	// MaxChangeBytes bounds an encoded ConfigChange, whose texts are in base64.
	MaxChangeBytes = MaxSiteConfigBytes * 3 / 2
)

// ConfigReport is what a gateway has. Once made, it is never changed.
type ConfigReport struct {
	// Gateway stands for the data folder, until that takes a kept config back. It is empty until the gateway has stored it.
	Gateway string `json:"gateway"`
	// Replaced lists the gateways whose kept config this one has taken back, and its own earlier ids.
	Replaced []string `json:"replaced,omitempty"`
	// Generation changes with the config in force.
	Generation int64 `json:"generation,omitempty"`
	// Stamp is the highest of any ConfigChange so far.
	Stamp int64 `json:"stamp,omitempty"`
	// Files are the hub's that it has stored, and Conflict is why those named in InConflict are not wholly in force.
	Files      FileDigests `json:"files,omitempty"`
	InConflict []string    `json:"in_conflict,omitempty"`
	Conflict   string      `json:"conflict,omitempty"`
	// Own is the digest of the site's own config, and OwnBytes its length.
	Own      string `json:"own"`
	OwnBytes int    `json:"own_bytes,omitempty"`
	// FilesFailure and RestoreFailure hold until the generation changes.
	FilesFailure   ConfigFailure `json:"files_failure,omitzero"`
	RestoreFailure ConfigFailure `json:"restore_failure,omitzero"`
}

// ConfigFailure is a change that a gateway did not make.
type ConfigFailure struct {
	// Of is the Sum of the files that it would have had, or the gateway whose config it was to take back.
	Of    string `json:"of"`
	Error string `json:"error"`
	// Passing means that the same change may work later.
	Passing bool `json:"passing,omitempty"`
}

// FileDigests gives the digest of each file's text, by its name.
type FileDigests map[string]string

// Sum stands for the whole set.
func (f FileDigests) Sum() string {
	var list []byte
	for _, name := range slices.Sorted(maps.Keys(f)) {
		list = fmt.Appendf(list, "%q%q", name, f[name])
	}
	return Digest(list)
}

// Digest stands for a text.
func Digest[T string | []byte](text T) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// ConfigChange changes the hub's files at a site, or else gives it back the config of the gateway that it replaces.
type ConfigChange struct {
	// Stamp is the time of the last change at the hub. A gateway ignores a lower one than it has had. So a late message,
	// a hub that was restored from a backup and the less recent of two hubs undo nothing.
	Stamp int64 `json:"stamp,omitempty"`
	// Put and Drop name files. The gateway keeps any other, so a hub that has lost its data empties no site.
	Put  map[string][]byte `json:"put,omitempty"`
	Drop []string          `json:"drop,omitempty"`

	// Replaced is the gateway whose config Kept is.
	Replaced string `json:"replaced,omitempty"`
	Kept     []byte `json:"kept,omitempty"`
}

// ConfigOrder brings a piece of a ConfigChange, or with Fetch asks for the piece of the site's own config that begins
// at Offset. The answer to the first is a piece with no data, whose Offset is where to go on.
type ConfigOrder struct {
	// Epoch names the gateway that is meant. Any other under the site's name stays silent.
	Epoch string `json:"epoch"`
	Fetch bool   `json:"fetch,omitempty"`
	Piece
}
