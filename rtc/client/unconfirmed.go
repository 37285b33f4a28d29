package client

import (
	"maps"
	"slices"
	"time"

	"siterelay/rtc/wire"
)

// unconfirmed is the set of devices whose stored state nobody has confirmed. The zero value is empty.
type unconfirmed struct {
	ids map[string]bool
	// held is the version of the set that is held, and named the highest that the connection has named.
	held, named int64
	// leaving has the ids that have left the gateway's set, each with the seq that must be applied first.
	leaving map[string]int64
	// floor is the seq of a whole set that came during a request. Older state may have devices that left the set unseen.
	floor int64
	// gathered is the change whose pages are arriving. Its Page is the next one.
	gathered *wire.Unconfirmed
}

// namesUnconfirmed is true of the messages that say which version of the set was sent before them.
func namesUnconfirmed(messageType string) bool {
	return slices.Contains([]string{wire.TypeSnapshot, wire.TypeReplayResponse, wire.TypeEvents, wire.TypeHeartbeat}, messageType)
}

// restart begins a new connection. The ids stay until that connection has caught up.
func (u *unconfirmed) restart() {
	*u = unconfirmed{ids: u.ids, leaving: map[string]int64{}}
	if u.ids == nil {
		u.ids = map[string]bool{}
	}
	for id := range u.ids {
		u.leaving[id] = 0
	}
}

// behind reports whether the gateway's set may hold ids that this one lacks.
func (u *unconfirmed) behind() bool { return u.named > u.held }

func (u *unconfirmed) lacks(version int64) bool { return version > u.held }

func (u *unconfirmed) expect(version int64) { u.named = max(u.named, version) }

// take gives the ids that a page adds to the set, and whether it shows that another page was lost.
func (u *unconfirmed) take(page wire.Unconfirmed) (added []string, lost bool) {
	if !u.lacks(page.Version) || page.After < 0 || page.Seq < 0 || page.Page < 0 {
		return nil, false
	}
	change := u.gathered
	if change == nil || change.After != page.After || change.Version != page.Version {
		change = &wire.Unconfirmed{After: page.After, Version: page.Version}
	}
	if page.Page < change.Page {
		return nil, false
	}
	if page.Page > change.Page || page.After != 0 && page.After != u.held {
		u.gathered = nil
		u.expect(page.Version)
		return nil, true
	}
	// Additions come first, and a change with none leaves the state fit to show while its pages arrive.
	if len(page.Add) > 0 {
		u.expect(page.Version)
	}
	change.Page, change.Seq = page.Page+1, page.Seq
	change.Add, change.Remove = append(change.Add, page.Add...), append(change.Remove, page.Remove...)
	u.gathered = change
	if !page.Done {
		return nil, false
	}
	return u.apply(change), false
}

func (u *unconfirmed) apply(change *wire.Unconfirmed) (added []string) {
	u.held, u.gathered = change.Version, nil
	removed := change.Remove
	if change.After == 0 {
		removed = slices.Collect(maps.Keys(u.ids))
	}
	for _, id := range removed {
		u.leaving[id] = change.Seq
	}
	for _, id := range change.Add {
		delete(u.leaving, id)
		if !u.ids[id] {
			added = append(added, id)
		}
		u.ids[id] = true
	}
	slices.Sort(added)
	return added
}

// confirmThrough lets go of the ids whose events have been applied, and gives them.
func (u *unconfirmed) confirmThrough(seq int64) (confirmed []string) {
	for id, needed := range u.leaving {
		if needed > seq {
			continue
		}
		if u.ids[id] {
			confirmed = append(confirmed, id)
		}
		delete(u.leaving, id)
		delete(u.ids, id)
	}
	slices.Sort(confirmed)
	return confirmed
}

func (c *Core) onUnconfirmed(page wire.Unconfirmed, now time.Duration, step *Step) {
	if pending := c.line.pending; pending != nil {
		pending.progressAt = now // the answer waits behind these pages
	}
	held := c.unconfirmed.held
	added, lost := c.unconfirmed.take(page)
	if c.unconfirmed.held != held && page.After == 0 && c.line.pending != nil {
		c.unconfirmed.floor = page.Seq
	}
	step.Unconfirmed = added
	if lost {
		c.askForUnconfirmed(now, step)
	}
}

// askForUnconfirmed recovers from a lost change of the set. While a request is open, that is left until its answer ends.
func (c *Core) askForUnconfirmed(now time.Duration, step *Step) {
	if c.line.pending == nil {
		c.onGap(wire.TypeReplay, now, step)
	}
}

// Unconfirmed lists the devices whose state is only what was stored, sorted. It is complete while the status is Live.
func (c *Core) Unconfirmed() []string { return slices.Sorted(maps.Keys(c.unconfirmed.ids)) }
