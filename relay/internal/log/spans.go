package log

import (
	"slices"

	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/store"
)

// The spans record when the gateway ran and could store. A new one begins at each start, freeze, recovery and step of the clock.

// lastSpan is the present one. It is for the writer, or a caller that holds mu.
func (r *Reader) lastSpan() *store.Span { return &r.spans[len(r.spans)-1] }

// startSpan ends the present span where it stands, and begins another. The caller holds mu, or has not yet shared the Reader.
func (w *writer) startSpan(from clock.Wall) {
	span := store.Span{N: 1, From: from, To: from, Start: w.headSeq()}
	if len(w.spans) > 0 {
		span.N = w.lastSpan().N + 1
	}
	w.spans = append(newest(w.spans, store.KeptStarts), span)
	// At least two are unsaved, since the one before has grown since its last mark.
	w.unsaved.spans = max(w.unsaved.spans+1, 2)
}

// seqAtSetBack gives the position at which the clock, having reached a time, was first set back to before it.
// If it never was, that is the head. The caller holds mu.
func (r *Reader) seqAtSetBack(at clock.Wall) int64 {
	for i, next := range r.spans[1:] {
		span := r.spans[i]
		// After a crash, a span ended up to one mark later than it says.
		reached := span.From <= at && at <= span.To.Add(markInterval)
		wentBack := next.From < span.To && next.From < at
		if reached && wentBack {
			return next.Start
		}
	}
	return r.headSeq()
}

// CurrentSpan gives the number of the present stretch of watched time, and when it began, in Unix milliseconds.
// It changes with each start, freeze, recovery and step of the clock.
func (r *Reader) CurrentSpan() (number, from int64) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	span := r.lastSpan()
	return span.N, span.From.UnixMilli()
}

// WatchedTime gives the record up to now.
func (r *Reader) WatchedTime() WatchedTime {
	r.mu.RLock()
	spans := slices.Clone(r.spans)
	canStore := r.storeErr == nil
	r.mu.RUnlock()

	now := r.clock.Now().Wall
	last := &spans[len(spans)-1]
	if canStore && now.Sub(last.To) < stuckAfter {
		last.To = max(last.To, now)
	}
	return placeSpans(spans, now)
}
