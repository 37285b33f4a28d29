package relay

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/relay/coverage"
	"siterelay/relay/event"
)

// The record holds hours as the times that they came to, not as rules, so a change of the config or of a zone's law
// leaves the past alone. It reaches ahead, so that it is seldom written and a hub knows when a silent shop opens.
const (
	hoursCheckpoint = "hours"

	day            = int64(24 * time.Hour / time.Millisecond)
	hoursAhead     = 63 * day
	minHoursAhead  = 42 * day
	minHoursBehind = 400 * day
	maxHoursBehind = 3660 * day

	// firstReadings is how long after a start, in milliseconds, a stored reading may still be last night's.
	firstReadings = 30_000
)

type hoursRecord struct {
	Until int64          `json:"until"`
	Hours coverage.Hours `json:"hours"`
}

func decodeHours(stored []byte) (record hoursRecord) {
	_ = json.Unmarshal(stored, &record) // with none, no hours are on record
	return record
}

// Hours gives the opening hours that held in the past, and those of the next six weeks or more.
func (r *Relay) Hours() coverage.Hours { return decodeHours(r.Checkpoint(hoursCheckpoint)).Hours }

// HoursVersion changes whenever Hours does.
func (r *Relay) HoursVersion() int64 { return r.hoursVersion.Load() }

// recordHours puts the config's hours on record from now on.
func (t *txn) recordHours() {
	w := &t.r.writer
	if t.now.wall < w.nextHours || !t.clockTrusted() {
		return
	}
	stored := t.checkpoint(hoursCheckpoint)
	record, from := decodeHours(stored), t.now.wall
	oldest := from - min(max(t.r.options.KeepFor.Milliseconds(), minHoursBehind), maxHoursBehind)
	if stored == nil {
		// A database of format 1 has no record. Its past keeps the hours that its reports last used.
		from = min(from, max(t.r.spans[0].From, oldest))
	}
	if record.Until < t.now.wall+minHoursAhead || record.Until > t.now.wall+hoursAhead {
		record.Until = t.now.wall + hoursAhead
		record.Hours = coverage.Hours{}.Splice(oldest, record.Hours)
	}
	record.Hours = record.Hours.Splice(from, w.site.hoursBetween(from, record.Until))
	w.nextHours = record.Until - minHoursAhead + 1
	if next := encode(record); !bytes.Equal(next, stored) {
		t.setCheckpoint(hoursCheckpoint, next)
	}
}

func (s siteIndex) hoursBetween(from, to int64) coverage.Hours {
	hours := coverage.Hours{}
	if s.ClosedSpans == nil {
		return hours
	}
	for _, group := range append([]string{""}, s.GroupsWithHours...) {
		var closed coverage.Spans
		for _, span := range s.ClosedSpans(group, time.UnixMilli(from), time.UnixMilli(to)) {
			closed = closed.Add(coverage.Span{From: span[0].UnixMilli(), To: span[1].UnixMilli()})
		}
		hours[strings.ToLower(group)] = closed
	}
	return hours
}

// isClosed counts the site as open while the clock cannot be trusted: a needless alert is better than a missed one.
func (t *txn) isClosed(group string) bool {
	closed := t.r.writer.site.Closed
	return closed != nil && t.clockTrusted() && closed(group, time.UnixMilli(t.now.wall))
}

// isExpected reports whether a reading is an outage that needs nobody, given whether its group is closed.
// A gateway that is switched on with the shop does not call last night's outages news before it has asked the devices.
func (t *txn) isExpected(state devices.State, reasons []string, wasExpected, closed bool) bool {
	if state == devices.Online || event.Urgent(reasons) {
		return false
	}
	return closed || wasExpected && t.r.writer.site.Closed != nil && t.clockTrusted() && t.now.mono < firstReadings
}
