package rules

import (
	"slices"
	"time"

	"siterelay/relay/internal/card"
	"siterelay/relay/internal/state"
)

const cleanUpInterval = time.Hour

// cleanUpIfDue clears away, at the start and then each hour, what should no longer be stored.
func (g *Gateway) cleanUpIfDue(tx *state.Txn) {
	if tx.Now.Mono < g.nextCleanUp {
		return
	}
	expireRetained(tx)
	removeOrphanNotes(tx)
	g.maskStoredCardNumbers(tx)
	if tx.Full() {
		g.nextSweep = 0 // There may be more, which the next commit takes.
		return
	}
	g.nextCleanUp = tx.Now.Mono.Add(cleanUpInterval)
}

// removeOrphanNotes is for data from database format 1, in which a note outlasted its device.
func removeOrphanNotes(tx *state.Txn) {
	rooms := orphanNotes(tx)
	slices.Sort(rooms)
	for _, room := range rooms {
		if tx.Full() {
			return
		}
		removeNote(tx, room, Origin{})
	}
}

// maskStoredCardNumbers is for data from database format 1, which stored what devices said as it came.
func (g *Gateway) maskStoredCardNumbers(tx *state.Txn) {
	holdsNumber := func(d *Device) bool {
		masked := card.MaskDevice(d.Device)
		return !sameDevice(&d.Device, &masked)
	}
	for _, id := range deviceIDs(tx, holdsNumber) {
		draft := Edit(FindDevice(tx, id))
		draft.Device = card.MaskDevice(draft.Device)
		g.Update(tx, draft, Origin{})
	}
}
