package uplink

import (
	"math"
	"time"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/internal/follow"
)

const (
	checkpointName = "uplink"
	// saveAfter spares the SD card. After a power cut that much is sent again, and the hub drops it.
	saveAfter = time.Minute
)

// checkpoint is the stored cursor. It holds only for the site and stream that Subject names, at the hub that Pin names.
type checkpoint struct {
	event.Cursor
	Subject string `json:"subject"`
	Pin     string `json:"pin,omitempty"`
}

// newFollower reports whether the follower resumes from a stored cursor. Otherwise it starts with a snapshot.
func newFollower(r *relay.Relay, subject, pin string) (follower *follow.Follower, resumed bool) {
	follower = follow.New(r, follow.Options{
		Name:       checkpointName,
		Checkpoint: func(cursor event.Cursor) any { return checkpoint{cursor, subject, pin} },
		SaveAfter:  saveAfter,
		MaxEvents:  math.MaxInt32, // Only bytes bound an entry.
		MaxBytes:   backhaul.PageBytes,
	})
	var stored checkpoint
	if follower.Load(&stored) && stored.Subject == subject && stored.Pin == pin {
		resumed = follower.Resume(stored.Cursor)
	}
	return follower, resumed
}
