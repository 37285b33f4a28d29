package uptime

import (
	"context"
	"errors"
	"slices"

	"siterelay/relay"
	"siterelay/relay/coverage"
	"siterelay/relay/event"
)

const (
	pageEvents = 1000
	pageBytes  = 1 << 20
	// siteClockLead is how far, in milliseconds, a site's own times may be ahead of its hub's clock.
	siteClockLead = 10_000
	// maxStartAttempts bounds the search for the oldest event, which a full log drops with each new one.
	maxStartAttempts = 10
)

// reader works out one answer from the log.
type reader struct {
	Source
	period        Period
	effectiveTime func(seq, at int64) int64
	// coverage and schedules are filled in as they are needed. On a gateway, the one site is "".
	coverage  map[string]coverage.Record
	schedules map[siteGroup][]Span
}

type siteGroup struct{ site, group string }

// position is where the reading of a period starts.
type position struct {
	// seq is the last event before the period, or the last that was trimmed.
	seq int64
	// completeFrom is the time from which the log has every event.
	completeFrom int64
}

// newReader cuts off the part of a period that has not happened.
func (s Source) newReader(p Period) *reader {
	p.To = min(p.To, s.Relay.Now().UnixMilli())
	p.From = min(p.From, p.To)
	r := &reader{Source: s, period: p, coverage: map[string]coverage.Record{}, schedules: map[siteGroup][]Span{}}
	if s.Site != nil {
		r.effectiveTime = func(_, at int64) int64 { return at } // The hub has corrected its sites' times already.
		return r
	}
	watched := s.Relay.WatchedTime()
	r.effectiveTime = watched.EffectiveTime
	r.coverage[""] = coverage.Record{Watched: watched.Spans, Hours: s.Relay.Hours()}
	return r
}

func (r *reader) newHistory(e entry) *history {
	return &history{id: e.deviceID(), effectiveTime: r.effectiveTime}
}

// decodeIncluded is decode for the devices that the Source includes.
func (r *reader) decodeIncluded(record event.Record) (e entry, included bool) {
	e, isDevice := decode(record)
	return e, isDevice && (r.Include == nil || r.Include(e.deviceID()))
}

func (r *reader) findStart() (position, error) {
	from := r.period.From
	if r.Site != nil {
		from -= siteClockLead
	}
	seq, err := r.Relay.SeqBefore(from)
	if !errors.Is(err, relay.ErrTrimmed) {
		return position{seq: seq, completeFrom: r.period.From}, err
	}
	for range maxStartAttempts {
		floor := r.Relay.Floor()
		var oldest []event.Record
		oldest, err = r.Relay.After(floor, 1, 1)
		if len(oldest) > 0 {
			return position{seq: floor, completeFrom: oldest[0].At}, nil
		}
		if err == nil {
			return position{seq: floor, completeFrom: r.period.To}, nil
		}
	}
	return position{}, err
}

// beginHistory starts with the state that held before a device's first event in the period.
func (r *reader) beginHistory(first entry, start position) (*history, error) {
	h := r.newHistory(first)
	record, found, err := r.Relay.Previous(first.Seq)
	// A trimmed row that is not yet deleted counts as gone, so that its deletion changes no answer.
	trimmed := errors.Is(err, relay.ErrTrimmed) || found && record.Seq <= r.Relay.Floor()
	if !trimmed {
		if previous, isDevice := decode(record); isDevice {
			h.apply(previous)
		}
		return h, err
	}
	summary, err := r.Relay.PreviousSummary(first.Seq)
	if errors.Is(err, relay.ErrTrimmed) {
		return h, nil
	}
	h.beginAfterTrim(summary, first, start.completeFrom)
	return h, err
}

// allHistories gives every included device's history, by entity.
func (r *reader) allHistories(ctx context.Context) (map[string]*history, error) {
	snapshot := r.Relay.Snapshot()
	histories, err := r.readLog(ctx, snapshot.Seq)
	if err != nil {
		return nil, err
	}
	// A device with no event since the period's start has had its present state all along.
	for _, record := range snapshot.Events {
		if e, included := r.decodeIncluded(record); included && histories[e.Entity] == nil {
			histories[e.Entity] = r.newHistory(e)
			histories[e.Entity].apply(e)
		}
	}
	for _, h := range histories {
		h.endUnconfirmed(r.Relay.UnconfirmedSince(h.id))
	}
	return histories, nil
}

// readLog gives the histories of the devices that have events from the period's start up to head.
func (r *reader) readLog(ctx context.Context, head int64) (map[string]*history, error) {
	histories := map[string]*history{}
	start, err := r.findStart()
	seq := start.seq
	for err == nil && seq < head {
		var page []event.Record
		page, err = r.Relay.After(seq, int(min(pageEvents, head-seq)), pageBytes)
		switch {
		case errors.Is(err, relay.ErrTrimmed) && seq < r.Relay.Floor():
			// Trimming has overtaken this reading, so it starts again.
			clear(histories)
			start, err = r.findStart()
			seq = start.seq
		case err == nil && len(page) > 0:
			err = r.applyPage(histories, page, start)
			seq = page[len(page)-1].Seq
		}
		err = errors.Join(err, ctx.Err())
	}
	return histories, err
}

func (r *reader) applyPage(histories map[string]*history, page []event.Record, start position) error {
	for _, record := range page {
		e, included := r.decodeIncluded(record)
		if !included {
			continue
		}
		if histories[e.Entity] == nil {
			h, err := r.beginHistory(e, start)
			if err != nil {
				return err
			}
			histories[e.Entity] = h
		}
		histories[e.Entity].apply(e)
	}
	return nil
}

// oneHistory reads only the device's own events. It gives nil if there never were any.
func (r *reader) oneHistory(ctx context.Context, id string) (*history, error) {
	record, _ := r.Relay.Latest(event.DevicePrefix + id)
	latest, included := r.decodeIncluded(record)
	if !included {
		return nil, nil
	}
	start, err := r.findStart()
	if err != nil && !errors.Is(err, relay.ErrTrimmed) {
		return nil, err
	}
	entries, err := r.entriesSince(ctx, start, latest)
	if err != nil {
		return nil, err
	}
	h := r.newHistory(latest)
	if entries[0].Seq > start.seq {
		h, err = r.beginHistory(entries[0], start)
		if err != nil {
			return nil, err
		}
	}
	for _, e := range entries {
		h.apply(e)
	}
	h.endUnconfirmed(r.Relay.UnconfirmedSince(id))
	return h, nil
}

// entriesSince follows a device's events back from its latest. It gives that and those after start, oldest first.
func (r *reader) entriesSince(ctx context.Context, start position, latest entry) ([]entry, error) {
	entries := []entry{latest}
	for oldest := latest; oldest.Seq > start.seq && ctx.Err() == nil; {
		record, _, err := r.Relay.Previous(oldest.Seq)
		if err != nil && !errors.Is(err, relay.ErrTrimmed) {
			return nil, err
		}
		previous, isDevice := decode(record)
		if !isDevice || previous.Seq <= start.seq {
			break
		}
		entries = append(entries, previous)
		oldest = previous
	}
	slices.Reverse(entries)
	return entries, ctx.Err()
}
