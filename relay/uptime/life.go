package uptime

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
)

const pageEvents = 1000

// entry is as much of a device's event as uptime needs.
type entry struct {
	Seq, At      int64
	Type, Entity string
	Data         struct {
		Name, Group string
		State       devices.State
		Reasons     []string
		Since       int64
		Expected    bool
		Incident    *event.Incident
		Maintenance *event.Maintenance
	}
}

func decode(record event.Record) (e entry, isDevice bool) {
	err := json.Unmarshal(record.JSON, &e)
	return e, err == nil && (e.Type == event.DeviceStatus || e.Type == event.DeviceRemoved)
}

func (e entry) bucket() Bucket {
	switch {
	case e.Type == event.DeviceRemoved, slices.Contains(e.Data.Reasons, "site_unreachable"):
		return Unwatched
	case e.Data.Expected: // Also true of hours since changed, and of a hub's sites, whose hours it does not know.
		return Closed
	}
	return Bucket(e.Data.State)
}

// before is what an event tells of the one before it. That is all there is for a device
// that had been steady for longer than the log reaches.
func (e entry) before() Bucket {
	switch d := e.Data; {
	case e.Type == event.DeviceRemoved:
	case d.Since < e.At:
		return Bucket(d.State)
	case d.Maintenance != nil:
		return Bucket(d.Maintenance.State)
	case d.Incident != nil && d.Incident.Since == e.At && (d.State != devices.Unknown || len(d.Reasons) > 0):
		return Online
	}
	return Unwatched
}

// life is one device's turns, in order of time.
type life struct {
	id, name, group string
	removed         bool
	turns           []turn
}

type turn struct {
	at     int64
	bucket Bucket
}

// add keeps to the log's order: a turn that a wrong clock stamped too early, or in the future, follows the last.
func (l *life) add(t turn, now int64) {
	last := turn{bucket: Unwatched}
	if len(l.turns) > 0 {
		last = l.turns[len(l.turns)-1]
	}
	if t.at < last.at || t.at > now {
		t.at = last.at
	}
	if t.bucket != last.bucket {
		l.turns = append(l.turns, t)
	}
}

func (l *life) take(e entry, now int64) {
	l.add(turn{e.At, e.bucket()}, now)
	if l.removed = e.Type == event.DeviceRemoved; !l.removed {
		l.name, l.group = e.Data.Name, e.Data.Group
	}
}

func (l *life) existedIn(p Period) bool {
	return !l.removed || len(l.turns) > 0 && l.turns[0].at < p.To && l.turns[len(l.turns)-1].at > p.From
}

// start finds the position from which to read a period, and the time from which the log is whole.
func (s Source) start(p Period) (seq, whole int64, err error) {
	if seq, err = s.Relay.Since(p.From); !errors.Is(err, relay.ErrTrimmed) {
		return seq, p.From, err
	}
	for range 10 { // A full log loses its oldest event with each new one.
		seq = s.Relay.Floor()
		var oldest []event.Record
		if oldest, err = s.Relay.After(seq, 1, 1); len(oldest) > 0 {
			return seq, oldest[0].At, nil
		} else if err == nil {
			return seq, p.To, nil
		}
	}
	return 0, 0, err
}

// begin starts a life with the state that held before its first event in the period.
func (s Source) begin(first entry, whole, now int64) (*life, error) {
	l := &life{id: strings.TrimPrefix(first.Entity, event.DevicePrefix)}
	if first.At <= whole {
		return l, nil
	}
	record, err := s.previous(first.Seq)
	if errors.Is(err, relay.ErrTrimmed) {
		l.name = first.Data.Name
		l.add(turn{whole, first.before()}, now)
		return l, nil
	}
	if e, ok := decode(record); ok {
		l.take(e, now)
	}
	return l, err
}

func (s Source) allLives(ctx context.Context, p Period) (map[string]*life, error) {
	snapshot := s.Relay.Snapshot()
	now, lives := s.Relay.Now().UnixMilli(), map[string]*life{}
	seq, whole, err := s.start(p)
	for err == nil && seq < snapshot.Seq {
		var records []event.Record
		records, err = s.Relay.After(seq, int(min(pageEvents, snapshot.Seq-seq)), 1<<20)
		if errors.Is(err, relay.ErrTrimmed) && seq < s.Relay.Floor() {
			clear(lives) // Trimming has overtaken this reading.
			seq, whole, err = s.start(p)
		}
		for _, record := range records {
			seq = record.Seq
			if e, ok := decode(record); ok && err == nil {
				if lives[e.Entity] == nil {
					lives[e.Entity], err = s.begin(e, whole, now)
				}
				lives[e.Entity].take(e, now)
			}
		}
		err = errors.Join(err, ctx.Err())
	}
	for _, record := range snapshot.Events {
		if e, ok := decode(record); ok && lives[e.Entity] == nil {
			lives[e.Entity] = &life{id: strings.TrimPrefix(e.Entity, event.DevicePrefix)}
			lives[e.Entity].take(e, now)
		}
	}
	return lives, err
}

// oneLife walks back along the device's own events. It gives nil if there never were any.
func (s Source) oneLife(ctx context.Context, id string, p Period) (*life, error) {
	record, _ := s.Relay.Latest(event.DevicePrefix + id)
	latest, exists := decode(record)
	if !exists {
		return nil, nil
	}
	now := s.Relay.Now().UnixMilli()
	seq, whole, err := s.start(p)
	var newestFirst []turn
	oldest, group := latest, latest.Data.Group
	for err == nil && oldest.Seq > seq {
		var earlier event.Record
		earlier, err = s.previous(oldest.Seq)
		e, ok := decode(earlier)
		if !ok {
			break
		}
		if latest.Type == event.DeviceRemoved && len(newestFirst) == 0 {
			group = e.Data.Group
		}
		newestFirst = append(newestFirst, turn{oldest.At, oldest.bucket()})
		oldest, err = e, ctx.Err()
	}
	l := &life{id: id, group: group}
	if errors.Is(err, relay.ErrTrimmed) {
		l.add(turn{min(whole, oldest.At), oldest.before()}, now)
	} else if err != nil {
		return nil, err
	}
	l.add(turn{oldest.At, oldest.bucket()}, now)
	for _, t := range slices.Backward(newestFirst) {
		l.add(t, now)
	}
	return l, nil
}

// previous overlooks trimmed rows that are not yet deleted, so that a timeline and a report agree.
func (s Source) previous(seq int64) (event.Record, error) {
	record, found, err := s.Relay.Previous(seq)
	if found && record.Seq <= s.Relay.Floor() {
		return event.Record{}, relay.ErrTrimmed
	}
	return record, err
}
