package rules

import (
	"encoding/json"
	"fmt"
	"strings"

	"siterelay/relay/event"
	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/state"
)

// A device may leave the config by accident, as when a file is emptied. So operators are warned, and what people had set on it
// is retained out of sight for a while, in a checkpoint, and comes back with it.
const (
	retainedPrefix = "departed/"
	// retainFor is in running time.
	retainFor = 7 * day
	// Together they take at most the database's size limit divided by retainedShare.
	retainedShare = 20

	noticeUnlisted = "devices_removed"
	// maxNamed is how many devices the warning names.
	maxNamed = 3
)

type retained struct {
	Expires     clock.Running      `json:"expires"`
	Note        *event.Note        `json:"note,omitempty"`
	Maintenance *event.Maintenance `json:"maintenance,omitempty"`
}

// findRetained gives what is retained of a device. It is zero if there is nothing, or it has expired.
func findRetained(tx *state.Txn, id string) retained {
	stored := tx.Checkpoint(retainedPrefix + id)
	if len(stored) == 0 {
		return retained{}
	}
	var kept retained
	if json.Unmarshal(stored, &kept) != nil || kept.Expires <= tx.Now.Running {
		return retained{}
	}
	return kept
}

// removeUnlisted removes devices that have left the config, and retains their notes and maintenance while there is room.
func (g *Gateway) removeUnlisted(tx *state.Txn, ids []string) {
	bytesLeft := int(g.options.MaxSize / retainedShare)
	for name, value := range tx.Base().Checkpoints() {
		if strings.HasPrefix(name, retainedPrefix) {
			bytesLeft -= len(value)
		}
	}
	for _, id := range ids {
		d := FindDevice(tx, id)
		kept := retained{Expires: tx.Now.Running.Add(retainFor), Note: findNote(tx, id), Maintenance: ownMaintenance(&d.Device)}
		value := encode(kept)
		worthKeeping := kept.Note != nil || kept.Maintenance != nil
		if worthKeeping && len(value) <= bytesLeft {
			bytesLeft -= len(value)
			tx.SetCheckpoint(retainedPrefix+id, value)
		}
		g.Remove(tx, d, Origin{})
	}
}

// restoreRetained gives a device that has returned its note, and retains nothing more. Its draft had the maintenance already.
func restoreRetained(tx *state.Txn, id string) {
	if note := findRetained(tx, id).Note; note != nil {
		SaveNote(tx, *note, Origin{})
	}
	if len(tx.Checkpoint(retainedPrefix+id)) > 0 {
		tx.SetCheckpoint(retainedPrefix+id, nil)
	}
}

func expireRetained(tx *state.Txn) {
	for name := range tx.Base().Checkpoints() {
		id, isRetained := strings.CutPrefix(name, retainedPrefix)
		if isRetained && findRetained(tx, id).Expires == 0 {
			tx.SetCheckpoint(name, nil)
		}
	}
}

// warnOfUnlisted tells of a loss that may not have been meant, out of configured devices. Any other config ends the warning.
func (g *Gateway) warnOfUnlisted(ids []string, configured int, now clock.Mono) {
	if !looksAccidental(len(ids), configured, !g.started) {
		g.options.Notify(noticeUnlisted, "", 0)
		return
	}
	named := strings.Join(ids[:min(len(ids), maxNamed)], ", ")
	if len(ids) > maxNamed {
		named += fmt.Sprintf(" and %d more", len(ids)-maxNamed)
	}
	g.options.Logger.Warn("devices have left the config, and are no longer watched", "count", len(ids), "devices", named)
	message := "No longer watched, because the gateway's config does not list them any more: " + named +
		". If that was not meant, put them back: their notes and maintenance are kept for 7 days. If it was, \"siterelay reload\" clears this."
	g.options.Notify(noticeUnlisted, message, now.Add(day))
}

// looksAccidental is true of any loss at a start, and of losing all or most of the devices at a reload.
func looksAccidental(lost, configured int, atStart bool) bool {
	if lost == 0 {
		return false
	}
	lostMost := lost > 1 && 2*lost > configured
	return atStart || lost == configured || lostMost
}
