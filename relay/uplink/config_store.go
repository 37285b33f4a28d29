package uplink

import (
	"context"
	"errors"
)

// ConfigFile is one of the hub's config files.
type ConfigFile struct {
	Name, Text string
	// InConflict is set by Files for one that is not wholly in force.
	InConflict bool
}

// ErrTryLater marks a failure that says nothing against the config, such as a full disk.
var ErrTryLater = errors.New("the config cannot be changed just now")

// ConfigStore is the gateway's config, as far as a hub may reach it. It must be safe for concurrent use.
// Its errors are shown to every user of the hub, so they hold no secret.
type ConfigStore interface {
	// Files gives the hub's files that are stored, by name, exactly as Apply got them.
	Files() []ConfigFile
	// Conflict says why Files are not wholly in force, as after an edit by hand. It is "" if they are.
	Conflict() string
	// Apply stores the files in place of the present ones and puts them in force. If it refuses some, it
	// gives the reason and may still take the others, in one step.
	Apply(ctx context.Context, files []ConfigFile) error
	// Own gives the site's own config, for the hub to keep. The same config gives the same text.
	Own() string
	// Restore adds what the site lacks of a text that Own once gave. Doing it twice is harmless.
	Restore(ctx context.Context, text string) error
	// Generation grows with every change of the config in force. It is called for every beat.
	Generation() int64
}
