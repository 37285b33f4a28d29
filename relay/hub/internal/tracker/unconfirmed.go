package tracker

import (
	"cmp"
	"maps"
	"strings"

	"siterelay/relay/event"
)

// unconfirmed tracks the devices that a site's gateway has not heard from since it started.
// The list grows as soon as a beat says so. It shrinks only when a beat is verified, since until then the hub may lack
// the event that confirmed the device.
type unconfirmed struct {
	// listed is what the hub goes by, and lastBeat what the latest beat said.
	listed   unconfirmedList
	lastBeat unconfirmedList
	// allSince, unless 0, is when the gateway stopped or another took its name. All devices are unconfirmed from then
	// until a beat of a running gateway is verified.
	allSince int64
	// published is what the Store lists, and dirty is set if that may have to change.
	published map[string]int64
	dirty     bool
}

// add is for a beat that has just arrived.
func (u *unconfirmed) add(list unconfirmedList) {
	u.setListed(u.listed.union(list))
	u.lastBeat = list
}

// replace is for a beat that has been verified. What a later beat has listed stays.
func (u *unconfirmed) replace(list unconfirmedList) {
	u.setListed(list.union(u.lastBeat))
	// After a failed commit, the Store may list devices that this Tracker has never heard to be unconfirmed.
	if u.isEmpty() && len(u.published) > 0 {
		u.dirty = true
	}
}

// setListed lets a beat that repeats the last one cost no commit.
func (u *unconfirmed) setListed(list unconfirmedList) {
	if !list.equal(u.listed) {
		u.listed = list
		u.dirty = true
	}
}

func (u *unconfirmed) markAll(since int64) {
	if u.allSince == 0 {
		u.allSince = since
		u.dirty = true
	}
}

func (u *unconfirmed) unmarkAll() {
	if u.allSince != 0 {
		u.allSince = 0
		u.dirty = true
	}
}

func (u *unconfirmed) isEmpty() bool { return u.allSince == 0 && u.listed.isEmpty() }

// publishUnconfirmed lists the site's unconfirmed devices in the Store.
func (s *Site) publishUnconfirmed(tx Tx) {
	current := s.unconfirmedDevices()
	for id, since := range current {
		tx.SetUnconfirmed(id, since)
	}
	for id := range s.unconfirmed.published {
		if current[id] == 0 {
			tx.SetUnconfirmed(id, 0)
		}
	}
	s.unconfirmed.published = current
	s.unconfirmed.dirty = false
}

// unconfirmedDevices gives since when each is so, by id. A site that is not online has none, as all are masked instead.
func (s *Site) unconfirmedDevices() map[string]int64 {
	byID := map[string]int64{}
	if !s.isOnline() || s.unconfirmed.isEmpty() {
		return byID
	}
	for entity := range s.contents.sizes {
		id, isDevice := strings.CutPrefix(entity, event.DevicePrefix)
		since := cmp.Or(s.unconfirmed.listed.since(id), s.unconfirmed.allSince)
		if isDevice && since != 0 {
			byID[id] = since
		}
	}
	return byID
}

// unconfirmedList is what beats say of unconfirmed devices, in the hub's ids and on its clock.
type unconfirmedList struct {
	byID map[string]int64
	// all, unless 0, holds for every device. A gateway sends it when the ids would not fit a beat.
	all int64
}

func (s *Site) unconfirmedIn(beat Beat) unconfirmedList {
	list := unconfirmedList{byID: map[string]int64{}}
	if beat.AllUnconfirmed != 0 {
		list.all = beat.AllUnconfirmed + s.progress.ClockOffset
	}
	for since, ids := range beat.Unconfirmed {
		for _, id := range ids {
			list.byID[event.HubID(s.name, id)] = since + s.progress.ClockOffset
		}
	}
	return list
}

// since gives when a device became unconfirmed, or 0.
func (l unconfirmedList) since(id string) int64 { return cmp.Or(l.byID[id], l.all) }

// earliest gives the first time in the list, or 0.
func (l unconfirmedList) earliest() int64 {
	first := l.all
	for _, since := range l.byID {
		first = earliestSet(first, since)
	}
	return first
}

func (l unconfirmedList) isEmpty() bool { return l.all == 0 && len(l.byID) == 0 }

func (l unconfirmedList) equal(other unconfirmedList) bool {
	return l.all == other.all && maps.Equal(l.byID, other.byID)
}

// union keeps l's time for a device that both list.
func (l unconfirmedList) union(other unconfirmedList) unconfirmedList {
	both := unconfirmedList{byID: map[string]int64{}, all: cmp.Or(l.all, other.all)}
	maps.Copy(both.byID, other.byID)
	maps.Copy(both.byID, l.byID)
	return both
}
