package relay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"siterelay/relay/event"
)

// errReadOnly answers reports and commands on a Relay that mirrors others.
var errReadOnly = errors.New("a hub holds a read-only copy: send this to the site itself")

// checkKind keeps a hub and a gateway out of each other's data folder. Only a hub's ids hold a colon.
func (r *Relay) checkKind() error {
	for _, e := range r.entities {
		switch {
		case e.device == nil || strings.Contains(e.device.ID, ":") == r.options.Mirror:
		case r.options.Mirror:
			return errors.New("this is a gateway's data: give the hub a data folder of its own")
		default:
			return errors.New("this is a hub's data: give the gateway a data folder of its own")
		}
	}
	return nil
}

// Stage is one commit in the making. It is valid only inside the function given to Mirror.
type Stage struct{ t *txn }

// Mirror commits what stage puts, whole or not at all. stage runs on the writer, so it must not wait.
func (r *Relay) Mirror(stage func(Stage)) error {
	// Not cancellable: the caller's own state, which stage may change, must not be in use on return.
	return r.do(context.Background(), enoughToCommit, func(t *txn) { stage(Stage{t}) })
}

// Data gives the data of an entity that exists, or nil.
func (s Stage) Data(name string) json.RawMessage {
	e := s.t.entity(name)
	if e == nil || e.removed {
		return nil
	}
	latest, _ := e.record.Decode() // the relay encoded it
	return latest.Data
}

// Put appends an event. The relay numbers it, and stamps it if it has no time of its own.
func (s Stage) Put(e event.Event) {
	if old := s.t.entity(e.Entity); old != nil && old.device != nil {
		s.t.deviceCount--
	}
	e.At = cmp.Or(e.At, s.t.now.wall)
	var d *event.Device
	if e.Type == event.DeviceStatus {
		_ = json.Unmarshal(e.Data, &d) // the caller encoded it
		s.t.deviceCount++
	}
	s.t.append(e, d)
}

// Stored gives a checkpoint as this commit leaves it so far.
func (s Stage) Stored(name string) []byte { return s.t.checkpoint(name) }

// SetUnconfirmed gives when a device became unconfirmed, or 0 to confirm it.
func (s Stage) SetUnconfirmed(id string, since int64) { s.t.setUnconfirmed(id, since) }

// Checkpoint is SaveCheckpoint, in the same commit as the events.
func (s Stage) Checkpoint(name string, value []byte) { s.t.setCheckpoint(name, value) }

// Lineage gives where each of the last earlier epochs ended in this database, newest first.
func (r *Relay) Lineage(most int) (ends []event.Cursor) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for i, epoch := range slices.Backward(r.epochs[:len(r.epochs)-1]) {
		if len(ends) == most {
			break
		}
		ends = append(ends, event.Cursor{Epoch: epoch.ID, Seq: r.epochs[i+1].Start})
	}
	return ends
}
