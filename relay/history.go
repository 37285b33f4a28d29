package relay

import (
	"cmp"
	"errors"
	"slices"

	"siterelay/devices"
	"siterelay/relay/event"
)

// History answers a query, and says whether older events match too. Its cost does not grow with the log.
// An entity's latest event is given even when the log has been trimmed past it.
func (r *Relay) History(q Query) (records []event.Record, more bool, err error) {
	if q.Before <= 0 {
		q.Before = r.Head().Seq + 1
	}
	if len(q.Entities) == 0 {
		records, err = r.wholeLog(q)
	}
	for _, name := range q.Entities {
		own, ownErr := r.chain(name, q)
		records, err = append(records, own...), cmp.Or(err, ownErr)
	}
	slices.SortFunc(records, func(a, b event.Record) int { return cmp.Compare(b.Seq, a.Seq) })
	return records[:min(len(records), q.Limit)], len(records) > q.Limit, err
}

// wholeLog and chain give one event more than the limit, if there is one.
func (r *Relay) wholeLog(q Query) ([]event.Record, error) {
	last := min(q.Before-1, r.Head().Seq)
	seq, err := r.Since(q.Since)
	if err != nil && !errors.Is(err, ErrTrimmed) {
		return nil, err
	}
	var records []event.Record
	for seq = max(seq, last-int64(q.Limit)-1); ; {
		if seq = max(seq, r.Floor()); seq >= last {
			return records, nil
		}
		page, err := r.After(seq, int(last-seq), 1<<20)
		if err != nil && seq >= r.Floor() {
			return nil, err
		}
		records = append(records, page...)
		seq += int64(len(page))
	}
}

func (r *Relay) chain(name string, q Query) (records []event.Record, err error) {
	latest, exists := r.Latest(name)
	if !exists {
		return nil, nil
	}
	floor, seq := r.Floor(), latest.Seq
	if seq <= floor && seq < q.Before && latest.At >= q.Since {
		return []event.Record{latest}, nil
	}
	// A next page starts at the last event of the page before, which saves walking down to it.
	if row, err := r.store.Event(q.Before); err == nil {
		if e, err := row.Decode(); err == nil && e.Entity == name {
			seq = row.Previous
		}
	}
	for seq > floor && len(records) <= q.Limit {
		row, err := r.store.Event(seq)
		if err = r.readError(err); errors.Is(err, ErrTrimmed) || err == nil && row.High < q.Since {
			break
		} else if err != nil {
			return nil, err
		}
		if seq < q.Before {
			records = append(records, row.Record)
		}
		seq = row.Previous
	}
	return records, nil
}

// Previous gives the same entity's event before the one at seq. It is not found if that was its first,
// and ErrTrimmed if either is gone.
func (r *Relay) Previous(seq int64) (record event.Record, found bool, err error) {
	row, err := r.store.Event(seq)
	if err != nil || row.Previous == 0 {
		return record, false, r.readError(err)
	}
	row, err = r.store.Event(row.Previous)
	return row.Record, err == nil, r.readError(err)
}

// Before gives the summary of the same entity's event before the one at seq.
func (r *Relay) Before(seq int64) (Summary, error) {
	row, err := r.store.Event(seq)
	return row.Before, r.readError(err)
}

// Latest gives an entity's last event, which may be its removal.
func (r *Relay) Latest(name string) (event.Record, bool) {
	if e := r.lookUp(name); e != nil {
		return e.record, true
	}
	return event.Record{}, false
}

func (r *Relay) lookUp(name string) *entity {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.entities[name]
}

// HasRoom reports whether room is the site or a device that exists.
func (r *Relay) HasRoom(room string) bool {
	e := r.lookUp(event.DevicePrefix + room)
	return room == devices.SiteRoom || e != nil && e.device != nil
}

// LastSeen gives when a device last answered or reported, in Unix milliseconds, or 0 if not since the start.
func (r *Relay) LastSeen(id string) int64 { return r.contacts.get(id).seen }

// Devices gives every device that exists, in no order. Callers share their maps and slices, and must not change them.
func (r *Relay) Devices() []event.Device {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.devices()
}

func (r *Relay) devices() []event.Device {
	list := make([]event.Device, 0, r.deviceCount)
	for _, e := range r.entities {
		if e.device != nil {
			list = append(list, *e.device)
		}
	}
	return list
}
