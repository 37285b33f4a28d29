package relay

import (
	"fmt"
	"time"

	"siterelay/relay/internal/store"
)

// startSpan ends the present span where it stands. The caller holds mu, or is Open.
func (r *Relay) startSpan(wall int64) {
	span := store.Span{N: 1, From: wall, To: wall, Start: r.head}
	if n := len(r.spans); n > 0 {
		span.N = r.spans[n-1].N + 1
	}
	r.spans = append(r.spans[max(0, len(r.spans)-store.KeptStarts):], span)
	// The one before has grown since its last mark.
	r.writer.unsaved.spans = min(max(r.writer.unsaved.spans+1, 2), len(r.spans))
}

// setBackFrom gives the position at which the clock was first set back from a time to an earlier one, or the head.
// The caller holds mu.
func (r *Relay) setBackFrom(at int64) int64 {
	for i, next := range r.spans[1:] {
		// After a crash, a span ended up to one mark later than it says.
		if span := r.spans[i]; next.From < span.To && next.From < at && span.From <= at && at <= span.To+markInterval {
			return next.Start
		}
	}
	return r.head
}

// readClock gives the present, and keeps the record of watched time up with it.
func (r *Relay) readClock() moment {
	last := r.clock.last
	now, step := r.clock.read()
	if now.mono-last.mono > 2*tickInterval {
		r.writer.recovered = now.mono
	}
	// A machine that sleeps stops its monotonic clock, so that looks like a step forward.
	frozen := now.mono-last.mono > stuckAfter
	if frozen || step > stuckAfter {
		r.writer.interrupted = true
	}
	if frozen {
		r.options.Log.Warn("the gateway was held up", "for", (time.Duration(now.mono-last.mono) * time.Millisecond).Round(time.Second))
	}
	if step != 0 {
		by := (time.Duration(max(min(step, 9e12), -9e12)) * time.Millisecond).Round(time.Second)
		r.options.Log.Warn("the wall clock was stepped", "by", by)
		if step < -time.Minute.Milliseconds() {
			r.notices.setUntil(Notice{Code: noticeClock, Message: fmt.Sprintf(
				"The gateway's clock was set back by %s. Device states are current, but earlier times may look wrong.", -by,
			)}, now.mono+markInterval)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if step != 0 {
		r.adoptStep(now, step)
	}
	if r.trouble != nil {
		return now
	}
	if step != 0 && !frozen {
		r.spans[len(r.spans)-1].To = now.wall - step
	}
	if step != 0 || frozen {
		r.startSpan(now.wall)
		r.announce()
	}
	r.spans[len(r.spans)-1].To = now.wall
	return now
}

// adoptStep carries over what is held on the wall clock. The caller holds mu.
func (r *Relay) adoptStep(now moment, step int64) {
	for id := range r.unconfirmed.since {
		r.unconfirmed.since[id] += step
	}
	r.writer.nextHours, r.writer.nextSweep = 0, 0
	// A gateway with no real-time clock starts with last night's time, which looks right until it is corrected.
	if span := r.spans[len(r.spans)-1]; max(step, -step) > time.Minute.Milliseconds() && r.clockTrusted(now) && !r.options.Mirror {
		r.writer.clockFix = &clockFix{afterSeq: span.Start, from: span.From, to: now.wall - step, step: step}
	}
}
