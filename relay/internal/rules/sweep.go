package rules

import (
	"slices"
	"time"

	"siterelay/devices"
	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/state"
)

// A sweep looks at every device, so sweeps are kept apart even when many deadlines are close.
const (
	minSweepGap = 50 * time.Millisecond
	maxSweepGap = 5 * time.Second
)

// isReached reports whether a deadline has come. Zero never comes.
func isReached(deadline, now clock.Mono) bool { return deadline != 0 && deadline <= now }

// scheduleSweep has a sweep happen no later than a deadline. Zero asks for none.
func (g *Gateway) scheduleSweep(deadline clock.Mono) {
	if deadline != 0 {
		g.nextSweep = min(g.nextSweep, deadline)
	}
}

// sweep stages the changes that time alone causes: silence, the end of maintenance, opening and closing.
func (g *Gateway) sweep(tx *state.Txn) {
	now := tx.Now.Mono
	if now < g.nextSweep {
		return
	}
	g.nextSweep = now.Add(maxSweepGap)
	g.cleanUpIfDue(tx)
	g.sweepSiteMaintenance(tx)
	due, nextDeadline := g.findDue(tx)
	g.scheduleSweep(nextDeadline)
	for _, id := range due {
		if tx.Full() {
			g.nextSweep = 0
			break
		}
		g.applyDeadlines(tx, FindDevice(tx, id))
	}
	g.nextSweep = max(g.nextSweep, now.Add(minSweepGap))
}

// findDue lists, in order, the devices that time has changed, and gives the earliest deadline that is still to come.
func (g *Gateway) findDue(tx *state.Txn) (due []string, nextDeadline clock.Mono) {
	now := tx.Now.Mono
	nextDeadline = clock.Never
	justStarted := g.justStarted(tx)
	closedGroups := map[string]bool{}
	for e := range tx.Entities() {
		d := deviceOf(e)
		if d == nil {
			continue
		}
		closed, known := closedGroups[d.Group]
		if !known {
			closed = g.isClosed(tx, d.Group)
			closedGroups[d.Group] = closed
		}
		current, reasons := d.reading()
		isDue := d.Expected != isExpected(current, reasons, d.Expected, circumstances{closed: closed, justStarted: justStarted})
		for _, deadline := range []clock.Mono{g.silenceDeadline(tx, d), d.maintenanceEnds} {
			if isReached(deadline, now) {
				isDue = true
			} else if deadline != 0 {
				nextDeadline = min(nextDeadline, deadline)
			}
		}
		if isDue {
			due = append(due, d.ID)
		}
	}
	slices.Sort(due)
	return due, nextDeadline
}

// applyDeadlines updates a device that findDue listed. Opening and closing need no step here, since Update derives them.
func (g *Gateway) applyDeadlines(tx *state.Txn, d *Device) {
	draft := Edit(d)
	var origin Origin
	fallsSilent := isReached(g.silenceDeadline(tx, d), tx.Now.Mono)
	if fallsSilent {
		draft.setReading(devices.Reading{State: devices.Offline, Reasons: []string{devices.ReasonSilent}})
		origin = originOfReading(tx, &draft)
		confirm(tx, d.ID)
	}
	if isReached(d.maintenanceEnds, tx.Now.Mono) {
		draft.EndMaintenance()
	}
	g.Update(tx, draft, origin)
	if fallsSilent {
		rememberBeforeSilence(tx, d)
	}
}
