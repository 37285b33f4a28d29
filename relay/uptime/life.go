package uptime

import (
	"cmp"
	"encoding/json"
	"slices"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
)

// entry is as much of a device's event as uptime needs.
type entry struct {
	Seq, At        int64
	Type, Entity   string
	UnwatchedSince int64 `json:"unwatched_since"`
	SiteAt         int64 `json:"site_at"`
	Hub            bool
	Data           struct {
		Name, Group, Site string
		shown
		LastKnown *shown `json:"last_known"`
	}
}

type shown struct {
	State       devices.State
	Reasons     []string
	Since       int64
	Expected    bool
	Incident    *struct{ Since int64 }
	Maintenance *struct{ State devices.State }
}

func decode(record event.Record) (e entry, isDevice bool) {
	err := json.Unmarshal(record.JSON, &e)
	return e, err == nil && (e.Type == event.DeviceStatus || e.Type == event.DeviceRemoved)
}

// bucketOf takes an outage that was expected for closed time, which covers the sites whose hours are not on record.
func bucketOf(state devices.State, expected bool) Bucket {
	if expected {
		return Closed
	}
	return cmp.Or(Bucket(state), Unwatched)
}

// guessBefore is what an event of format 1, which has no summary of the one before it, tells of that one.
func (e entry) guessBefore() Bucket {
	switch d := e.Data; {
	case e.Type == event.DeviceRemoved, d.Site != "": // A hub stamped its events on arrival, so their times tell nothing.
	case d.Since < e.At:
		return Bucket(d.State)
	case d.Maintenance != nil:
		return Bucket(d.Maintenance.State)
	case d.Incident != nil && d.Incident.Since == e.At && (d.State != devices.Unknown || len(d.Reasons) > 0):
		return Online
	}
	return Unwatched
}

// life is one device's turns, in order of time.
type life struct {
	id, name, group string
	removed         bool
	turns           []turn
	// unconfirmedSince is set if a hub masked the device while it was unconfirmed, and nothing has come since.
	unconfirmedSince int64
	// place gives the time at which an event takes effect.
	place func(seq, at int64) int64
}

// turn begins a time in one bucket and one group.
type turn struct {
	at     int64
	bucket Bucket
	group  string
}

// add keeps to the log's order: a turn that is stamped before the last one follows it.
func (l *life) add(at int64, bucket Bucket) {
	last := turn{bucket: Unwatched, group: l.group}
	if len(l.turns) > 0 {
		last = l.turns[len(l.turns)-1]
	}
	if bucket != last.bucket || l.group != last.group {
		l.turns = append(l.turns, turn{max(at, last.at), bucket, l.group})
	}
}

func (l *life) take(e entry) {
	l.unconfirmedSince = 0
	if e.UnwatchedSince != 0 && !e.Hub {
		l.add(l.place(e.Seq, e.UnwatchedSince), Unwatched)
	}
	d := e.Data
	l.removed = e.Type == event.DeviceRemoved
	if !l.removed {
		l.name, l.group = d.Name, d.Group
	}
	switch {
	case e.Hub:
		// The device has not changed. Whether it was watched meanwhile is for the site's coverage to say.
		known := cmp.Or(d.LastKnown, &d.shown)
		l.add(e.SiteAt, bucketOf(known.State, known.Expected))
		l.unconfirmedSince = e.UnwatchedSince
	case d.LastKnown != nil && slices.Contains(d.Reasons, event.SiteUnreachable): // from a hub's database of format 1
		l.add(e.At, Unwatched)
	default:
		l.add(l.place(e.Seq, e.At), bucketOf(d.State, d.Expected))
	}
}

// takeTrimmed begins a life whose event before first is no longer in the log. The log is whole from a time on.
func (l *life) takeTrimmed(before relay.Summary, first entry, whole int64) {
	l.name, l.group = first.Data.Name, first.Data.Group
	if before.At == 0 {
		l.add(min(whole, first.At), first.guessBefore())
		return
	}
	l.add(min(before.At, first.At), bucketOf(devices.State(before.State), before.Expected))
}

// takeUnconfirmed ends a life with the time in which its state has not been confirmed. Maintenance needs no confirming.
func (l *life) takeUnconfirmed(since int64) {
	since = cmp.Or(since, l.unconfirmedSince)
	if n := len(l.turns); since != 0 && n > 0 && l.turns[n-1].bucket != Maintenance {
		l.add(since, Unwatched)
	}
}

func (l *life) existedIn(p Period) bool {
	return !l.removed || len(l.turns) > 0 && l.turns[0].at < p.To && l.turns[len(l.turns)-1].at > p.From
}
