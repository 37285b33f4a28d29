package uptime

import (
	"cmp"
	"slices"

	"siterelay/devices"
	"siterelay/relay/event"
)

// history is one device's changes of bucket and group, in order of time. Its name and group are the latest.
type history struct {
	id, name, group string
	removed         bool
	changes         []change
	// unconfirmedSince is set if a hub masked the device while it was unconfirmed, and no event has followed.
	unconfirmedSince int64
	// effectiveTime gives when an event counts from. It differs from the event's own time where the clock was wrong.
	effectiveTime func(seq, at int64) int64
}

// change begins a time in one bucket and one group.
type change struct {
	at     int64
	bucket Bucket
	group  string
}

func (h *history) last() change {
	if len(h.changes) == 0 {
		return change{bucket: Unwatched, group: h.group}
	}
	return h.changes[len(h.changes)-1]
}

// add keeps to the log's order: a change that is stamped before the last one follows it all the same.
func (h *history) add(at int64, bucket Bucket) {
	last := h.last()
	if bucket != last.bucket || h.group != last.group {
		h.changes = append(h.changes, change{at: max(at, last.at), bucket: bucket, group: h.group})
	}
}

// apply adds the device's next event.
func (h *history) apply(e entry) {
	h.unconfirmedSince = 0
	if e.UnwatchedSince != 0 && !e.Hub {
		h.add(h.effectiveTime(e.Seq, e.UnwatchedSince), Unwatched)
	}
	device := e.Data
	h.removed = e.Type == event.DeviceRemoved
	if !h.removed {
		h.name = device.Name
		h.group = device.Group
	}
	switch {
	case e.Hub:
		// The hub masked or unmasked the device, which did not change. The site's coverage says whether it was watched meanwhile.
		known := cmp.Or(device.LastKnown, &device.status)
		h.add(e.SiteAt, bucketOf(known.State, known.Expected))
		h.unconfirmedSince = e.UnwatchedSince
	case device.LastKnown != nil && slices.Contains(device.Reasons, event.SiteUnreachable):
		// A hub's database of format 1 does not mark its masking events with Hub.
		h.add(e.At, Unwatched)
	default:
		h.add(h.effectiveTime(e.Seq, e.At), bucketOf(device.State, device.Expected))
	}
}

// beginAfterTrim starts a history whose event before first has been trimmed, from that event's summary if there is one.
// The log has every event from completeFrom on.
func (h *history) beginAfterTrim(previous event.Summary, first entry, completeFrom int64) {
	h.name = first.Data.Name
	h.group = first.Data.Group
	if previous.At == 0 {
		h.add(min(completeFrom, first.At), first.inferPrevious())
		return
	}
	h.add(min(previous.At, first.At), bucketOf(devices.State(previous.State), previous.Expected))
}

// endUnconfirmed makes the time since the state was last confirmed unwatched. Zero means that it is confirmed.
// Maintenance is set by a person, so it needs no confirming.
func (h *history) endUnconfirmed(since int64) {
	since = cmp.Or(since, h.unconfirmedSince)
	if since != 0 && len(h.changes) > 0 && h.last().bucket != Maintenance {
		h.add(since, Unwatched)
	}
}

// belongsInReport is true of a device that exists, and of a removed one that existed in the period.
func (h *history) belongsInReport(p Period) bool {
	if !h.removed {
		return true
	}
	return len(h.changes) > 0 && h.changes[0].at < p.To && h.last().at > p.From
}
