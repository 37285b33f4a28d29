package hub

import (
	"cmp"
	"maps"
	"strings"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// listing is the devices of one site that are unconfirmed, with the time since when on the hub's clock.
type listing struct {
	byID map[string]int64
	// all, if not 0, holds for every device.
	all int64
}

func (l listing) since(id string) int64 { return cmp.Or(l.byID[id], l.all) }

func (l listing) earliest() int64 {
	first := l.all
	for _, since := range l.byID {
		first = min(since, cmp.Or(first, since))
	}
	return first
}

func (l listing) empty() bool { return l.all == 0 && len(l.byID) == 0 }

func (l listing) equal(other listing) bool {
	return l.all == other.all && maps.Equal(l.byID, other.byID)
}

func (l listing) union(other listing) listing {
	both := listing{byID: map[string]int64{}, all: cmp.Or(l.all, other.all)}
	maps.Copy(both.byID, other.byID)
	maps.Copy(both.byID, l.byID)
	return both
}

func (s *site) listingIn(beat backhaul.Beat) listing {
	l := listing{byID: map[string]int64{}}
	if beat.AllUnconfirmed != 0 {
		l.all = beat.AllUnconfirmed + s.Offset
	}
	for since, ids := range beat.Unconfirmed {
		for _, id := range ids {
			l.byID[s.name+":"+id] = since + s.Offset
		}
	}
	return l
}

// unconfirmed grows as soon as a beat says so, and shrinks only once the hub has the events up to that beat.
type unconfirmed struct {
	// stated is what the site has said, and latest what it said last.
	stated, latest listing
	// lapsed is when the gateway stopped or another took its name, until a beat of a running one is reached.
	lapsed int64
	// shown is what the relay lists, and dirty is set if that may have to change.
	shown map[string]int64
	dirty bool
}

func (u *unconfirmed) hear(l listing) {
	u.state(u.stated.union(l))
	u.latest = l
}

// state lets a beat that repeats the last one cost no commit.
func (u *unconfirmed) state(l listing) {
	u.dirty = u.dirty || !l.equal(u.stated)
	u.stated = l
}

func (u *unconfirmed) reach(l listing, running bool) {
	u.state(l.union(u.latest))
	if running && u.lapsed != 0 {
		u.lapsed, u.dirty = 0, true
	}
	// After a failed commit, what is shown may stand on nothing that this mirror has heard.
	u.dirty = u.dirty || len(u.shown) > 0 && u.stated.empty() && u.lapsed == 0
}

func (u *unconfirmed) lapse(wall int64) {
	u.dirty = u.dirty || u.lapsed == 0
	u.lapsed = cmp.Or(u.lapsed, wall)
}

// showUnconfirmed lists them in the relay. While the site is not online, all are masked as unknown instead.
func (s *site) showUnconfirmed(stage relay.Stage) {
	u := &s.unconfirmed
	wanted := map[string]int64{}
	if s.shown.State == devices.Online && (!u.stated.empty() || u.lapsed != 0) {
		for entity := range s.sizes {
			id, isDevice := strings.CutPrefix(entity, event.DevicePrefix)
			if since := cmp.Or(u.stated.since(id), u.lapsed); isDevice && since != 0 {
				wanted[id] = since
				stage.SetUnconfirmed(id, since)
			}
		}
	}
	for id := range u.shown {
		if wanted[id] == 0 {
			stage.SetUnconfirmed(id, 0)
		}
	}
	u.shown, u.dirty = wanted, false
}
