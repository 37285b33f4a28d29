package uptime

import (
	"cmp"
	"slices"
	"sort"

	"siterelay/relay/coverage"
	"siterelay/relay/event"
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

// newFrame divides a period into unwatched, closed and open time.
func newFrame(p Period, watched, closed coverage.Spans) (frame []Span) {
	for _, w := range watched.Clip(p.From, p.To) {
		frame = extend(frame, p.From, w.From, Unwatched)
		for _, c := range closed.Clip(w.From, w.To) {
			frame = extend(frame, p.From, c.From, open)
			frame = extend(frame, p.From, c.To, Closed)
		}
		frame = extend(frame, p.From, w.To, open)
	}
	return extend(frame, p.From, p.To, Unwatched)
}

// frame is the same for a whole group of one site.
func (r *reader) frame(site, group string) []Span {
	key := [2]string{site, group}
	if frame, made := r.frames[key]; made {
		return frame
	}
	if _, loaded := r.records[site]; !loaded {
		r.records[site] = r.Site(site)
	}
	r.frames[key] = newFrame(r.period, r.records[site].Watched, r.records[site].Hours.Closed(group))
	return r.frames[key]
}

// walk lays a device's life into the frames of the groups that it was in, and visits the parts of the period in order.
func (r *reader) walk(l *life, visit func(span Span, group string)) {
	turns := append([]turn{{at: r.period.From, bucket: Unwatched, group: l.group}}, l.turns...)
	for i, t := range turns {
		from, to := max(t.at, r.period.From), r.period.To
		if i+1 < len(turns) {
			to = min(to, turns[i+1].at)
		}
		if from >= to {
			continue
		}
		if t.bucket == Unwatched {
			visit(Span{Period{from, to}, Unwatched}, t.group)
			continue
		}
		frame := r.frame(event.SiteOfID(l.id), t.group)
		for _, part := range frame[sort.Search(len(frame), func(k int) bool { return frame[k].To > from }):] {
			if part.From >= to {
				break
			}
			visit(Span{Period{max(from, part.From), min(to, part.To)}, cmp.Or(part.Bucket, t.bucket)}, t.group)
		}
	}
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
