package relay

import (
	"encoding/json"
	"strconv"

	"siterelay/relay/event"
	"siterelay/relay/internal/store"
)

// txn stages one commit over the committed state, which stays as it was if the commit fails.
type txn struct {
	r           *Relay
	now         moment
	events      []store.Event
	entities    map[string]*entity
	checkpoints map[string][]byte
	// unconfirmed holds the changes to that set. Zero confirms.
	unconfirmed map[string]int64
	deviceCount int
	bytes       int
	// configured is set if the commit puts a config in force.
	configured bool
}

// cause is what lies behind an event. A reading has no command.
type cause struct {
	command, actor string
	// unwatchedSince is set for a change that was found late.
	unwatchedSince int64
}

func (r *Relay) begin(now moment) *txn {
	r.writer.dedupe.expire(now)
	return &txn{r: r, now: now, entities: map[string]*entity{}, deviceCount: r.deviceCount}
}

// full bounds a commit, and with it the WAL and the wait of the next job.
func (t *txn) full() bool { return t.bytes >= t.r.store.Slack() }

// entity gives the staged or committed entity, or nil if there never was one.
func (t *txn) entity(name string) *entity {
	if e, ok := t.entities[name]; ok {
		return e
	}
	return t.r.entities[name]
}

// device gives a device that exists, or nil.
func (t *txn) device(id string) *entity {
	if e := t.entity(event.DevicePrefix + id); e != nil && e.device != nil {
		return e
	}
	return nil
}

// emit appends an event of the present, and stages and returns the entity that results from it.
func (t *txn) emit(eventType, name string, data json.RawMessage, by cause) *entity {
	return t.append(t.newEvent(eventType, name, data, by), nil)
}

func (t *txn) newEvent(eventType, name string, data json.RawMessage, by cause) event.Event {
	return event.Event{
		At: t.now.wall, Type: eventType, Entity: name, Data: data, Command: by.command, Actor: by.actor, UnwatchedSince: by.unwatchedSince,
	}
}

// append gives an event its id, seq and version. d is its data, if it is a device's status.
func (t *txn) append(e event.Event, d *event.Device) *entity {
	next := &entity{version: 1, removed: event.Removes(e.Type), device: d}
	t.r.writer.high = max(t.r.writer.high, t.now.wall)
	row := store.Event{High: t.r.writer.high, Running: t.now.running}
	if old := t.entity(e.Entity); old != nil {
		next.version, next.private = old.version+1, old.private
		row.Previous, row.Before = old.record.Seq, old.summary()
		// A summary names no group, so it claims no time in another, whose hours may differ.
		if old.device != nil && (d == nil || d.Group != old.device.Group) {
			row.Before.At = e.At
		}
		if e.Hub {
			e.SiteAt = old.changedAt()
		}
	}
	next.siteAt = e.SiteAt
	e.Seq, e.Version = t.r.head+int64(len(t.events))+1, next.version
	e.ID = t.r.epoch() + "-" + strconv.FormatInt(e.Seq, 10)
	next.record = event.Encode(e)
	row.Record = next.record
	t.events = append(t.events, row)
	t.entities[e.Entity] = next
	t.bytes += 2 * len(next.record.JSON)
	return next
}

// setPrivate stages what is not published about an entity that exists.
func (t *txn) setPrivate(name string, p private) {
	next := *t.entity(name)
	next.private = p
	t.entities[name] = &next
	t.bytes += len(next.record.JSON)
}

// checkpoint gives the staged or committed value.
func (t *txn) checkpoint(name string) []byte {
	if value, staged := t.checkpoints[name]; staged {
		return value
	}
	return t.r.checkpoints[name]
}

// setCheckpoint stages a follower's value. An empty one deletes it.
func (t *txn) setCheckpoint(name string, value []byte) {
	if t.checkpoints == nil {
		t.checkpoints = map[string][]byte{}
	}
	t.checkpoints[name] = value
	t.bytes += len(value)
}

// encode is for our own plain structs, which always encode.
func encode(v any) json.RawMessage {
	data, _ := event.Marshal(v)
	return data
}
