package rules

import (
	"siterelay/relay/internal/state"
	"siterelay/relay/setup"
)

// A device is unconfirmed from when the gateway lost sight of it until it is heard from or falls silent.
// Its stored state stays as it is, and no event is made, but nobody shows that state as current.

func confirm(tx *state.Txn, id string) { tx.SetUnconfirmed(id, 0) }

// markUnconfirmed keeps the earlier time of a device that is unconfirmed already.
func markUnconfirmed(tx *state.Txn, id string) {
	if tx.UnconfirmedSince(id) == 0 {
		tx.SetUnconfirmed(id, max(tx.Now.Wall, 1)) // Zero would confirm it.
	}
}

// isMonitored reports whether the gateway will hear from a device, or notice that it does not.
// Any other device's last report stands until its next, so there is nothing to confirm.
func (g *Gateway) isMonitored(d *Device) bool {
	return g.shop.devices[d.ID].Polled || g.silenceLimit(d.ID, d.private) > 0
}

// markAllUnconfirmed leaves out the devices that this commit adds, which have no earlier state.
func (g *Gateway) markAllUnconfirmed(tx *state.Txn) {
	for committed := range Devices(tx.Base()) {
		if d := FindDevice(tx, committed.ID); d != nil && g.isMonitored(d) {
			markUnconfirmed(tx, d.ID)
		}
	}
}

// reviewUnconfirmed follows a change in how the config has a device monitored.
func (g *Gateway) reviewUnconfirmed(tx *state.Txn, before, after setup.Device) {
	id := after.ID
	if !g.isMonitored(FindDevice(tx, id)) {
		confirm(tx, id)
		return
	}
	polledAtNewAddress := after.Polled && (!before.Polled || before.Address != after.Address)
	gainedSilenceLimit := before.Silence == 0 && after.Silence > 0
	neverSeen := g.options.LastSeen.At(id) == 0
	if polledAtNewAddress || (gainedSilenceLimit && neverSeen) {
		markUnconfirmed(tx, id)
	}
}

// originOfReading says, of a new state found on an unconfirmed device, that it began at some time since the device was last watched.
func originOfReading(tx *state.Txn, draft *Draft) Origin {
	if draft.old == nil || draft.old.State == draft.State || draft.Maintenance != nil {
		return Origin{}
	}
	return Origin{unwatchedSince: tx.UnconfirmedSince(draft.ID)}
}
