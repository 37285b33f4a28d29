package relay

import (
	"math"
	"slices"
	"sort"

	"siterelay/relay/coverage"
	"siterelay/relay/internal/store"
)

// WatchedTime is when the gateway ran and could store, laid on one line of time whatever its clock did.
type WatchedTime struct {
	Spans coverage.Spans
	// From is where the record begins, which may be a run that left no watched time.
	From int64
	// runs has one for each stored span.
	runs []run
}

// run is a stretch with no break and no step of the clock, and the times between which its events take effect.
type run struct {
	store.Span
	earliest, latest int64
}

// Watched gives the record up to now.
func (r *Relay) Watched() WatchedTime {
	r.mu.RLock()
	spans, healthy := slices.Clone(r.spans), r.trouble == nil
	r.mu.RUnlock()
	now := r.Now().UnixMilli()
	if last := &spans[len(spans)-1]; healthy && now-last.To < stuckAfter {
		last.To = max(last.To, now)
	}
	return placeRuns(spans, now)
}

// placeRuns decides, where the clock went back, which of the runs that claim the same time had it right.
// A run with a wrong clock is not watched time, and its events take effect in the gap where it really was.
func placeRuns(spans []store.Span, now int64) WatchedTime {
	runs := make([]run, len(spans))
	for i, span := range spans {
		next := &runs[i]
		*next = run{Span: span, earliest: math.MinInt64, latest: math.MaxInt64}
		overlapped := runs[sort.Search(i, func(k int) bool { return runs[k].To > span.From }):i]
		wasFast := i > 0 && span.From > now
		if i < len(spans)-1 && (wasFast || wasSlow(span, overlapped, now)) {
			end := runs[i-1].To
			next.From, next.To, next.earliest, next.latest = end, end, end, end
		} else {
			for k := range overlapped {
				earlier := &overlapped[k]
				earlier.From, earlier.To = min(earlier.From, span.From), span.From
				earlier.earliest, earlier.latest = min(earlier.earliest, span.From), span.From
			}
		}
	}
	watched := WatchedTime{From: runs[0].From, runs: runs}
	for _, r := range runs {
		watched.Spans = watched.Spans.Add(coverage.Span{From: r.From, To: r.To})
	}
	return watched
}

// wasSlow reports whether a span's own clock was wrong, rather than that of the earlier runs that reach past its start.
func wasSlow(span store.Span, overlapped []run, now int64) bool {
	if len(overlapped) == 0 {
		return false
	}
	var claimed int64
	for _, earlier := range overlapped {
		claimed += earlier.To - max(earlier.From, span.From)
	}
	end := overlapped[len(overlapped)-1].To
	return end <= now && span.To <= end && (span.To-span.From < claimed || end-span.From > 365*day)
}

// Place gives the time at which the event at seq takes effect.
func (w WatchedTime) Place(seq, at int64) int64 {
	i := sort.Search(len(w.runs), func(i int) bool { return w.runs[i].Start >= seq }) - 1
	if i < 0 {
		return at
	}
	return min(max(at, w.runs[i].earliest), w.runs[i].latest)
}

// Run numbers the present stretch of watched time. It changes with each start, freeze, recovery and step of the clock.
// from is when it began.
func (r *Relay) Run() (number, from int64) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	last := r.spans[len(r.spans)-1]
	return last.N, last.From
}
