package follow

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"siterelay/relay/event"
)

const saveTimeout = 5 * time.Second

// Load decodes the stored checkpoint into value, and reports whether there was one.
func (f *Follower) Load(value any) bool { return json.Unmarshal(f.saved, value) == nil }

// Save stores the checkpoint, and reports whether it is on disk. To spare the SD card, it writes only a change.
// A full disk stops no follower: it goes on from memory, and the relay reports the fault.
func (f *Follower) Save() bool {
	f.saveDue = nil
	if !f.hasCursor() {
		return false
	}
	encoded, err := json.Marshal(f.options.Checkpoint(event.Cursor{Epoch: f.epoch, Seq: f.Seq()}))
	if err != nil {
		return false
	}
	// An empty checkpoint is worth a write only to replace one that is stored.
	nothingToKeep := f.saved == nil && string(encoded) == "{}"
	if nothingToKeep || bytes.Equal(encoded, f.saved) {
		return true
	}
	// Not Run's context, since the last save comes after that has ended.
	ctx, cancel := context.WithTimeout(context.Background(), saveTimeout)
	defer cancel()
	if f.relay.SaveCheckpoint(ctx, f.options.Name, encoded) != nil {
		f.planSave()
		return false
	}
	f.saved = encoded
	return true
}

func (f *Follower) planSave() {
	if f.saveDue == nil && f.options.SaveAfter > 0 {
		f.saveDue = time.After(f.options.SaveAfter)
	}
}

func (f *Follower) saveIfDue() {
	select {
	case <-f.saveDue:
		f.Save()
	default:
	}
}
