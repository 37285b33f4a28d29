package rules

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"siterelay/relay/coverage"
	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/state"
	"siterelay/relay/setup"
)

// HoursCheckpoint names the record of opening hours. It holds the times that the hours came to, not their rules, so a change of
// the config or of a zone's law leaves the past alone. It reaches ahead, so that it is seldom written and a hub knows when a
// silent shop opens.
const HoursCheckpoint = "hours"

const (
	day = 24 * time.Hour
	// The record is extended to hoursAhead whenever less than minHoursAhead is left.
	hoursAhead    = 63 * day
	minHoursAhead = 42 * day
	// It reaches back as far as the log does, between these bounds.
	minHoursBehind = 400 * day
	maxHoursBehind = 3660 * day
)

type hoursRecord struct {
	Until clock.Wall     `json:"until"`
	Hours coverage.Hours `json:"hours"`
}

func decodeHoursRecord(stored []byte) (record hoursRecord) {
	_ = json.Unmarshal(stored, &record) // with none, no hours are on record
	return record
}

// DecodeHours reads the value of HoursCheckpoint.
func DecodeHours(stored []byte) coverage.Hours { return decodeHoursRecord(stored).Hours }

// hoursRecorder keeps the record in line with the config.
type hoursRecorder struct {
	keepFor time.Duration
	// hours is nil for a shop that never closes.
	hours setup.Hours
	// nextDue is when the record must be extended. Zero is at once.
	nextDue clock.Wall
}

// set has new hours put on record from now on.
func (r *hoursRecorder) set(hours setup.Hours) {
	r.hours = hours
	r.nextDue = 0
}

// record stages the record if it is due and has changed.
func (r *hoursRecorder) record(tx *state.Txn) {
	if tx.ClockStepped {
		r.nextDue = 0
	}
	now := tx.Now.Wall
	if now < r.nextDue || !tx.ClockTrusted {
		return
	}
	stored := tx.Checkpoint(HoursCheckpoint)
	record := decodeHoursRecord(stored)
	oldest := now.Add(-min(max(r.keepFor, minHoursBehind), maxHoursBehind))
	from := now
	if stored == nil {
		// A database of format 1 has no record, so its past gets the present hours, which its reports last used.
		from = min(now, max(tx.FirstWatched, oldest))
	}
	if left := record.Until.Sub(now); left < minHoursAhead || left > hoursAhead {
		record.Until = now.Add(hoursAhead)
		record.Hours = coverage.Hours{}.Splice(oldest.UnixMilli(), record.Hours)
	}
	record.Hours = record.Hours.Splice(from.UnixMilli(), closedBetween(r.hours, from, record.Until))
	r.nextDue = record.Until.Add(-minHoursAhead) + 1
	if next := encode(record); !bytes.Equal(next, stored) {
		tx.PublishCheckpoint(HoursCheckpoint, next)
	}
}

// closedBetween gives the times that hours come to, for the shop and for each group that has its own.
func closedBetween(hours setup.Hours, from, to clock.Wall) coverage.Hours {
	byGroup := coverage.Hours{}
	if hours == nil {
		return byGroup
	}
	for _, group := range append([]string{""}, hours.Groups()...) {
		var closed coverage.Spans
		for _, span := range hours.ClosedSpans(group, from.Time(), to.Time()) {
			closed = closed.Add(coverage.Span{From: span[0].UnixMilli(), To: span[1].UnixMilli()})
		}
		byGroup[strings.ToLower(group)] = closed
	}
	return byGroup
}
