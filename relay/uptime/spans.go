package uptime

import (
	"cmp"
	"slices"
	"time"

	"siterelay/relay"
)

// maxSpans is more than any screen can draw.
const maxSpans = 5000

// open marks the parts of a frame that a device's own state fills.
const open Bucket = ""

// extend appends what lies beyond the last span, and joins it to that span if their buckets match.
func extend(spans []Span, from, to int64, bucket Bucket) []Span {
	n := len(spans) - 1
	if n >= 0 {
		from = spans[n].To
	}
	switch {
	case to <= from:
		return spans
	case n >= 0 && spans[n].Bucket == bucket:
		spans[n].To = to
		return spans
	}
	return append(spans, Span{Period{from, to}, bucket})
}

func (s Source) watched(p Period) []relay.Span {
	watched := s.Relay.Watched(p.From, p.To)
	slices.SortFunc(watched, func(a, b relay.Span) int { return cmp.Compare(a.From, b.From) })
	return watched
}

// frame divides a period into unwatched, closed and open time, which is the same for a whole group.
func (s Source) frame(p Period, watched []relay.Span, group string) []Span {
	var frame []Span
	for _, w := range watched {
		frame = extend(frame, p.From, w.From, Unwatched)
		if s.Closed != nil {
			for _, closed := range s.Closed(group, time.UnixMilli(w.From), time.UnixMilli(w.To)) {
				frame = extend(frame, p.From, closed[0].UnixMilli(), open)
				frame = extend(frame, p.From, closed[1].UnixMilli(), Closed)
			}
		}
		frame = extend(frame, p.From, w.To, open)
	}
	return extend(frame, p.From, p.To, Unwatched)
}

// fill lays a device's life into its group's frame.
func (l *life) fill(frame []Span) []Span {
	spans, turns, bucket := []Span{}, l.turns, Unwatched
	for _, part := range frame {
		for at := part.From; at < part.To; {
			for len(turns) > 0 && turns[0].at <= at {
				bucket, turns = turns[0].bucket, turns[1:]
			}
			end, shown := part.To, cmp.Or(part.Bucket, bucket)
			if len(turns) > 0 {
				end = min(end, turns[0].at)
			}
			if bucket == Unwatched {
				shown = Unwatched
			}
			spans, at = extend(spans, at, end, shown), end
		}
	}
	return spans
}

// coarsen cuts a long list down to equal slices, each with the worst that happened in it.
func coarsen(spans []Span, p Period) []Span {
	if len(spans) <= maxSpans {
		return spans
	}
	worstFirst := []Bucket{Offline, Degraded, Unknown, Maintenance, Online, Closed, Unwatched}
	var coarse []Span
	for from, step := p.From, (p.To-p.From)/maxSpans+1; from < p.To; from += step {
		for spans[0].To <= from {
			spans = spans[1:]
		}
		to, worst := min(from+step, p.To), len(worstFirst)-1
		for i := 0; i < len(spans) && spans[i].From < to; i++ {
			worst = min(worst, slices.Index(worstFirst, spans[i].Bucket))
		}
		coarse = extend(coarse, from, to, worstFirst[worst])
	}
	return coarse
}
