package relay

import (
	"slices"

	"siterelay/devices"
	"siterelay/relay/event"
)

// unconfirmedSet lives in memory alone, so a start writes nothing for each device.
type unconfirmedSet struct {
	// since gives when, on the wall clock, each device became unconfirmed.
	since map[string]int64
	// list is replaced at each change.
	list *Unconfirmed
}

// Unconfirmed gives the same pointer until the list changes, which also closes Changed.
func (r *Relay) Unconfirmed() *Unconfirmed {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.unconfirmed.list
}

// UnconfirmedSince gives when a device became unconfirmed, in Unix milliseconds, or 0 if it is confirmed.
func (r *Relay) UnconfirmedSince(id string) int64 {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.unconfirmed.since[id]
}

func newUnconfirmedSet() unconfirmedSet { return unconfirmedSet{map[string]int64{}, &Unconfirmed{}} }

// apply takes the changes of the commit that ends at head, in which 0 confirms, and reports whether the list is now another.
func (u *unconfirmedSet) apply(changes map[string]int64, head int64) (changed bool) {
	var added, removed []string
	for id, since := range changes {
		switch listed := u.since[id] != 0; {
		case since != 0 && !listed:
			added = append(added, id)
		case since == 0 && listed:
			removed = append(removed, id)
		}
		u.since[id] = since
		if since == 0 {
			delete(u.since, id)
		}
	}
	if len(added)+len(removed) == 0 {
		return false
	}
	// Thousands are confirmed a few at a time, so that takes a copy and no sort.
	slices.Sort(removed)
	rest := u.list.IDs
	ids := make([]string, 0, len(u.since))
	for _, id := range removed {
		i, _ := slices.BinarySearch(rest, id)
		ids, rest = append(ids, rest[:i]...), rest[i+1:]
	}
	ids = append(append(ids, rest...), added...)
	if len(added) > 0 {
		slices.Sort(ids)
	}
	u.list = &Unconfirmed{Seq: head, IDs: ids}
	return true
}

func (t *txn) unconfirmedSince(id string) int64 {
	if since, staged := t.unconfirmed[id]; staged {
		return since
	}
	return t.r.unconfirmed.since[id]
}

func (t *txn) setUnconfirmed(id string, since int64) {
	if since == t.unconfirmedSince(id) {
		return
	}
	if t.unconfirmed == nil {
		t.unconfirmed = map[string]int64{}
	}
	t.unconfirmed[id] = since
}

func (t *txn) confirm(id string) { t.setUnconfirmed(id, 0) }

// markUnconfirmed keeps the earlier time of a device that is unconfirmed already.
func (t *txn) markUnconfirmed(id string) {
	if t.unconfirmedSince(id) == 0 {
		t.setUnconfirmed(id, max(t.now.wall, 1))
	}
}

// isMonitored reports whether the gateway will hear from a device, or notice that it does not.
// Any other device's last report stands until its next, so there is nothing to confirm.
func (t *txn) isMonitored(e *entity) bool {
	return t.r.writer.site.devices[e.device.ID].Polled || t.silence(e.device.ID, e.private) > 0
}

// markAllUnconfirmed leaves out the devices that this commit adds, which have no earlier state.
func (t *txn) markAllUnconfirmed() {
	for _, stored := range t.r.entities {
		if stored.device == nil {
			continue
		}
		if e := t.device(stored.device.ID); e != nil && t.isMonitored(e) {
			t.markUnconfirmed(e.device.ID)
		}
	}
}

// causeOfReading notes that a state found on an unconfirmed device began at some time since it was last watched.
func (t *txn) causeOfReading(d draft) cause {
	if since := t.unconfirmedSince(d.ID); since != 0 && t.device(d.ID).device.State != d.State && d.Maintenance == nil {
		return cause{unwatchedSince: since}
	}
	return cause{}
}

// CurrentDevices is Devices for whoever cannot mark one as unconfirmed, as in a count: those are unknown.
func (r *Relay) CurrentDevices() []event.Device {
	r.mu.RLock()
	defer r.mu.RUnlock()
	list := r.devices()
	for i, d := range list {
		if r.unconfirmed.since[d.ID] != 0 && d.Maintenance == nil {
			list[i].State, list[i].Reasons = devices.Unknown, nil
		}
	}
	return list
}
