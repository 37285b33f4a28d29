package uptime

import (
	"context"
	"errors"
	"slices"
	"strings"

	"siterelay/relay"
	"siterelay/relay/coverage"
	"siterelay/relay/event"
)

const (
	pageEvents = 1000
	// siteLead is how far, in milliseconds, a site's own times may be ahead of its hub's clock.
	siteLead = 10_000
)

// reader works out one answer from the log.
type reader struct {
	Source
	period Period
	place  func(seq, at int64) int64
	// records and frames are filled in as they are needed, by site and by site and group.
	records map[string]coverage.Record
	frames  map[[2]string][]Span
}

// read cuts off the part of a period that has not happened.
func (s Source) read(p Period) *reader {
	p.To = min(p.To, s.Relay.Now().UnixMilli())
	p.From = min(p.From, p.To)
	r := &reader{Source: s, period: p, records: map[string]coverage.Record{}, frames: map[[2]string][]Span{}}
	if s.Site != nil {
		r.place = func(_, at int64) int64 { return at }
		return r
	}
	watched := s.Relay.Watched()
	r.place, r.records[""] = watched.Place, coverage.Record{Watched: watched.Spans, Hours: s.Relay.Hours()}
	return r
}

func (r *reader) newLife(entity string) *life {
	return &life{id: strings.TrimPrefix(entity, event.DevicePrefix), place: r.place}
}

func (r *reader) includes(e entry) bool {
	return r.Include == nil || r.Include(strings.TrimPrefix(e.Entity, event.DevicePrefix))
}

// start finds the position from which to read the period, and the time from which the log is whole.
func (r *reader) start() (seq, whole int64, err error) {
	from := r.period.From
	if r.Site != nil {
		from -= siteLead
	}
	seq, err = r.Relay.Since(from)
	if !errors.Is(err, relay.ErrTrimmed) {
		return seq, r.period.From, err
	}
	for range 10 { // A full log loses its oldest event with each new one.
		seq = r.Relay.Floor()
		var oldest []event.Record
		oldest, err = r.Relay.After(seq, 1, 1)
		if len(oldest) > 0 {
			return seq, oldest[0].At, nil
		}
		if err == nil {
			return seq, r.period.To, nil
		}
	}
	return 0, 0, err
}

// begin starts a life with the state that held before its first event in the period.
func (r *reader) begin(first entry, whole int64) (*life, error) {
	l := r.newLife(first.Entity)
	record, found, err := r.Relay.Previous(first.Seq)
	// Trimmed rows that are not yet deleted are overlooked, so that their deletion changes no answer.
	if errors.Is(err, relay.ErrTrimmed) || found && record.Seq <= r.Relay.Floor() {
		before, err := r.Relay.Before(first.Seq)
		if errors.Is(err, relay.ErrTrimmed) {
			return l, nil
		}
		l.takeTrimmed(before, first, whole)
		return l, err
	}
	if e, ok := decode(record); ok {
		l.take(e)
	}
	return l, err
}

func (r *reader) allLives(ctx context.Context) (map[string]*life, error) {
	snapshot, lives := r.Relay.Snapshot(), map[string]*life{}
	seq, whole, err := r.start()
	for err == nil && seq < snapshot.Seq {
		var records []event.Record
		records, err = r.Relay.After(seq, int(min(pageEvents, snapshot.Seq-seq)), 1<<20)
		if errors.Is(err, relay.ErrTrimmed) && seq < r.Relay.Floor() {
			clear(lives) // Trimming has overtaken this reading.
			seq, whole, err = r.start()
		}
		for _, record := range records {
			seq = record.Seq
			if e, ok := decode(record); ok && err == nil && r.includes(e) {
				if lives[e.Entity] == nil {
					lives[e.Entity], err = r.begin(e, whole)
				}
				lives[e.Entity].take(e)
			}
		}
		err = errors.Join(err, ctx.Err())
	}
	for _, record := range snapshot.Events {
		if e, ok := decode(record); ok && lives[e.Entity] == nil && r.includes(e) {
			lives[e.Entity] = r.newLife(e.Entity)
			lives[e.Entity].take(e)
		}
	}
	for _, l := range lives {
		l.takeUnconfirmed(r.Relay.UnconfirmedSince(l.id))
	}
	return lives, err
}

// oneLife walks back along the device's own events. It gives nil if there never were any.
func (r *reader) oneLife(ctx context.Context, id string) (*life, error) {
	record, _ := r.Relay.Latest(event.DevicePrefix + id)
	oldest, exists := decode(record)
	if !exists || !r.includes(oldest) {
		return nil, nil
	}
	seq, whole, err := r.start()
	newestFirst := []entry{oldest}
	for err == nil && oldest.Seq > seq {
		record, _, err = r.Relay.Previous(oldest.Seq)
		earlier, ok := decode(record)
		if !ok || earlier.Seq <= seq {
			break
		}
		oldest, newestFirst, err = earlier, append(newestFirst, earlier), ctx.Err()
	}
	if err != nil && !errors.Is(err, relay.ErrTrimmed) {
		return nil, err
	}
	l := r.newLife(oldest.Entity)
	if oldest.Seq > seq {
		if l, err = r.begin(oldest, whole); err != nil {
			return nil, err
		}
	}
	for _, e := range slices.Backward(newestFirst) {
		l.take(e)
	}
	l.takeUnconfirmed(r.Relay.UnconfirmedSince(id))
	return l, nil
}
