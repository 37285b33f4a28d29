package hub

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/coverage"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

const (
	coverageCheckpoint = "hub/coverage/"
	// maxCoverageBytes bounds one site's record. Years of nightly restarts take a fifth of it.
	maxCoverageBytes = 256 << 10
	// maxUnmarked is the most watched time, in milliseconds, that a gateway forgets in a power cut.
	maxUnmarked = 11 * 60_000
)

// storedCoverage is a site's record on the hub's clock. Its last watched span goes on up to the site's WatchedUntil.
type storedCoverage struct {
	coverage.Record
	// StatedAt is when the site last sent a record. Until it does, the hub makes one from the beats, with its own hours.
	StatedAt int64 `json:"stated_at,omitempty"`
}

func decodeCoverage(stored []byte, watchedUntil int64) (c storedCoverage) {
	_ = json.Unmarshal(stored, &c) // with none, nothing was watched
	if last := len(c.Watched) - 1; last >= 0 {
		c.Watched[last].To = max(c.Watched[last].To, watchedUntil)
	}
	return c
}

func (s *site) storeCoverage(stage relay.Stage, c storedCoverage) {
	data := backhaul.Encode(c)
	for reach := int64(1 << 40); len(data) > maxCoverageBytes; reach /= 2 {
		c.Watched, c.Hours = c.Watched.Clip(s.Known-reach, math.MaxInt64), coverage.Hours{}.Splice(s.Known-reach, c.Hours)
		if reach == 0 {
			c.Record = coverage.Record{}
		}
		data = backhaul.Encode(c)
	}
	stage.Checkpoint(coverageCheckpoint+s.name, data)
	s.closed = nil
}

// takeCoverage lets the site's record replace the hub's from shortly before that ends. The hub keeps its own before,
// so a site that loses its database or changes its clock does not change the hub's past.
func (m *mirror) takeCoverage(stage relay.Stage, s *site, e entry) {
	if e.Epoch != s.Epoch || e.Coverage == nil || e.Epoch == s.RunEpoch && e.Coverage.Run < s.Run {
		return
	}
	c := decodeCoverage(stage.Stored(coverageCheckpoint+s.name), s.WatchedUntil)
	watched, runFrom := e.Coverage.Watched.Shift(s.Offset), e.Coverage.RunFrom+s.Offset
	first, last := e.Coverage.From+s.Offset, runFrom
	if n := len(watched); n > 0 {
		last = watched[n-1].To
	}
	watchedFrom, hoursFrom := first, first
	if n := len(c.Watched); n > 0 && c.StatedAt == 0 {
		watchedFrom = max(first, c.Watched[n-1].To)
		c.Hours, hoursFrom = m.options.Relay.Hours(), watchedFrom
	} else if n > 0 {
		watchedFrom, hoursFrom = max(first, c.Watched[n-1].To-maxUnmarked), max(first, c.StatedAt)
	}
	c.Watched, c.Hours = c.Watched.Splice(watchedFrom, watched), c.Hours.Splice(hoursFrom, e.Coverage.Hours.Shift(s.Offset))
	c.StatedAt = max(last, 1)
	if e.Epoch != s.RunEpoch || e.Coverage.Run != s.Run {
		s.UnconfirmedFrom = cmp.Or(s.UnconfirmedFrom, runFrom)
	}
	// A span that has only just begun is still empty, and beats must extend it rather than the one before.
	s.RunEpoch, s.Run, s.WatchedUntil = e.Epoch, e.Coverage.Run, 0
	c.Watched = c.Watched.Add(coverage.Span{From: runFrom, To: runFrom + 1})
	s.storeCoverage(stage, c)
}

// extendCoverage notes that the site was watching at the time of a beat whose events the hub has.
func (s *site) extendCoverage(beat heard) {
	at := beat.at
	if beat.Time != 0 {
		at = beat.Time + s.Offset
	}
	undated := beat.Time == 0 && beat.late
	if !undated {
		s.Known = max(min(s.Known, beat.at+clockTolerance), at)
	}
	continues := s.RunEpoch == beat.Head.Epoch && s.Run == beat.Run
	switch {
	case beat.Trouble != "" && beat.Run == 0:
		s.RunEpoch = ""
	case beat.Trouble != "", undated:
	case continues:
		s.WatchedUntil = max(s.WatchedUntil, at)
	case beat.Run == 0:
		s.spanFrom, s.RunEpoch, s.Run = at, beat.Head.Epoch, 0
	}
}

// startSpan begins watched time for a gateway that sends no record: it has run since it was first heard in this epoch.
func (s *site) startSpan(stage relay.Stage) {
	if s.spanFrom == 0 {
		return
	}
	c := decodeCoverage(stage.Stored(coverageCheckpoint+s.name), s.WatchedUntil)
	c.Watched = c.Watched.Add(coverage.Span{From: s.spanFrom, To: s.spanFrom + 1})
	s.spanFrom, s.WatchedUntil = 0, 0
	s.storeCoverage(stage, c)
}

// adoptCoverage gives a site from a database of format 1 the time in which the hub itself watched it.
func (m *mirror) adoptCoverage(stage relay.Stage, s *site) {
	if !s.inherited {
		return
	}
	s.inherited, s.Known = false, s.shown.Since
	watched := m.options.Relay.Watched().Spans
	if s.shown.State == devices.Online && len(watched) > 1 {
		s.Known = watched[len(watched)-2].To
	}
	s.storeCoverage(stage, storedCoverage{Record: coverage.Record{Watched: watched.Clip(math.MinInt64, s.Known)}})
}

// closedTimes gives the closed time of each group that the site has devices in, by the site's own hours.
func (m *mirror) closedTimes(s *site) []coverage.Spans {
	r := m.options.Relay
	hours, groups := decodeCoverage(r.Checkpoint(coverageCheckpoint+s.name), 0).Hours, map[string]bool{}
	for entity := range s.sizes {
		if record, _ := r.Latest(entity); strings.HasPrefix(entity, event.DevicePrefix) {
			var e struct{ Data struct{ Group string } }
			_ = json.Unmarshal(record.JSON, &e) // the hub encoded it
			groups[e.Data.Group] = true
		}
	}
	if len(groups) == 0 {
		groups[""] = true
	}
	var closed []coverage.Spans
	for group := range groups {
		closed = append(closed, hours.Closed(group).Clip(m.wall(), math.MaxInt64))
	}
	return closed
}

func allClosed(closed []coverage.Spans, at int64) bool {
	return !slices.ContainsFunc(closed, func(group coverage.Spans) bool { return !group.Contains(at) })
}
