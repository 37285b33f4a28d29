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

// open marks the parts of a schedule in which the site was watched and open, so that a device's own state counts.
const open Bucket = ""

// extend continues the spans up to a time, and lengthens the last if its bucket is the same. from counts only for the first span.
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

// newSchedule divides a period into unwatched, closed and open time.
func newSchedule(p Period, watched, closed coverage.Spans) (schedule []Span) {
	for _, run := range watched.Clip(p.From, p.To) {
		schedule = extend(schedule, p.From, run.From, Unwatched)
		for _, closure := range closed.Clip(run.From, run.To) {
			schedule = extend(schedule, p.From, closure.From, open)
			schedule = extend(schedule, p.From, closure.To, Closed)
		}
		schedule = extend(schedule, p.From, run.To, open)
	}
	return extend(schedule, p.From, p.To, Unwatched)
}

// loadSchedule makes a group's schedule once, for all its devices.
func (r *reader) loadSchedule(key siteGroup) []Span {
	if schedule, made := r.schedules[key]; made {
		return schedule
	}
	record, loaded := r.coverage[key.site]
	if !loaded {
		record = r.Site(key.site)
		r.coverage[key.site] = record
	}
	r.schedules[key] = newSchedule(r.period, record.Watched, record.Hours.Closed(key.group))
	return r.schedules[key]
}

// walk visits the parts of the period in order. In open time a part has the device's own bucket, and else the schedule's.
func (r *reader) walk(h *history, visit func(span Span, group string)) {
	changes := append([]change{{at: r.period.From, bucket: Unwatched, group: h.group}}, h.changes...)
	for i, c := range changes {
		from := max(c.at, r.period.From)
		to := r.period.To
		if i+1 < len(changes) {
			to = min(to, changes[i+1].at)
		}
		if from >= to {
			continue
		}
		if c.bucket == Unwatched {
			visit(Span{Period{from, to}, Unwatched}, c.group)
			continue
		}
		schedule := r.loadSchedule(siteGroup{event.SiteOfID(h.id), c.group})
		first := sort.Search(len(schedule), func(k int) bool { return schedule[k].To > from })
		for _, part := range schedule[first:] {
			if part.From >= to {
				break
			}
			overlap := Period{max(from, part.From), min(to, part.To)}
			visit(Span{overlap, cmp.Or(part.Bucket, c.bucket)}, c.group)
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
	step := (p.To-p.From)/maxSpans + 1
	for from := p.From; from < p.To; from += step {
		for spans[0].To <= from {
			spans = spans[1:]
		}
		to := min(from+step, p.To)
		worst := len(worstFirst) - 1
		for i := 0; i < len(spans) && spans[i].From < to; i++ {
			worst = min(worst, slices.Index(worstFirst, spans[i].Bucket))
		}
		coarse = extend(coarse, from, to, worstFirst[worst])
	}
	return coarse
}
