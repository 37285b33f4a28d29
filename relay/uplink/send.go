package uplink

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

const (
	// saveInterval spares the SD card. After a power cut that much is sent again, and the hub drops it.
	saveInterval = time.Minute
	retryWait    = 500 * time.Millisecond
	// snapshotInterval keeps a whole state in the stream, whose messages age out, for a new hub to read while the site is down.
	snapshotInterval = 24 * time.Hour
	// rivalWait lets the hub learn this gateway's clock, and find another that has its name, before any state arrives.
	rivalWait = 500 * time.Millisecond
	// The wait for an acknowledgement starts short, for a cluster that lost its leader, and grows for a slow link.
	minAckWait, maxAckWait = 2 * time.Second, 30 * time.Second
)

// sender is the uplink on one connection. It has one message in flight, so order holds and batches grow by themselves.
type sender struct {
	*Uplink
	conn    Link
	epoch   string
	ackWait time.Duration
	// introduced is set once a beat has had rivalWait to go ahead of the first message.
	introduced bool
}

func (u *Uplink) send(ctx context.Context, conn Link) {
	r := u.options.Relay
	s := &sender{Uplink: u, conn: conn, epoch: r.Head().Epoch, ackWait: minAckWait}
	saves, snapshots := time.Tick(saveInterval), time.Tick(snapshotInterval)
	for ctx.Err() == nil {
		changed := r.Changed()
		if s.step(ctx) {
			ready := make(chan struct{})
			close(ready)
			changed = ready
		}
		select {
		case <-changed:
		case <-u.resync:
			u.opening = backhaul.Snapshot
		case <-snapshots:
			u.opening = backhaul.Snapshot
		case <-saves:
			u.save()
		case <-ctx.Done():
		}
	}
}

// step sends the next thing that is owed, and reports whether there was one.
func (s *sender) step(ctx context.Context) bool {
	r := s.options.Relay
	switch {
	case s.opening == backhaul.Snapshot:
		s.sendSnapshot(ctx)
	case s.opening == backhaul.Start:
		entry := backhaul.Entry{Type: backhaul.Start, Cursor: s.at(s.acked.Load()), Lineage: r.Lineage(backhaul.MaxLineage)}
		if s.publish(ctx, "start", entry, nil) {
			s.opening, s.following = "", true
		}
	case s.covered != versionOf(r):
		s.sendCoverage(ctx)
	case s.acked.Load() < r.Head().Seq:
		// Whatever keeps the log from being read, memory has the current state.
		if !s.sendEvents(ctx, r.Head().Seq) && ctx.Err() == nil {
			s.opening = backhaul.Snapshot
		}
	default:
		return false
	}
	return true
}

func (s *sender) at(seq int64) event.Cursor { return event.Cursor{Epoch: s.epoch, Seq: seq} }

// sendEvents sends one message of the events up to last, and reports whether it could.
func (s *sender) sendEvents(ctx context.Context, last int64) bool {
	after := s.acked.Load()
	records, err := s.options.Relay.After(after, int(min(last-after, math.MaxInt32)), backhaul.PageBytes)
	if err != nil {
		return false
	}
	last = after + int64(len(records))
	if !s.publish(ctx, fmt.Sprint(after+1, "-", last), backhaul.Entry{Type: backhaul.Events, Cursor: s.at(after)}, records) {
		return false
	}
	s.acked.Store(last)
	return true
}

func (s *sender) sendSnapshot(ctx context.Context) {
	snapshot := s.options.Relay.Snapshot()
	// One hub's need of a snapshot must not cost the others any history.
	for s.following && s.acked.Load() < snapshot.Seq {
		if !s.sendEvents(ctx, snapshot.Seq) {
			break
		}
	}
	// With a beat before it, the snapshot is known to be current as it arrives.
	s.beat(s.conn)
	// The same state may be asked for twice, and the stream must not take the second for a repeat.
	id, records := rand.Text(), snapshot.Events
	for page, done := 0, false; !done; page++ {
		count, size := 0, 0
		for ; count < len(records) && (count == 0 || size+len(records[count].JSON) < backhaul.PageBytes); count++ {
			size += len(records[count].JSON) + 1
		}
		done = count == len(records)
		entry := backhaul.Entry{Type: backhaul.Snapshot, Cursor: snapshot.Cursor, Page: page, Done: done}
		if !s.publish(ctx, fmt.Sprint(id, "-", page), entry, records[:count]) {
			return
		}
		records = records[count:]
	}
	s.acked.Store(snapshot.Seq)
	// A hub that needs a snapshot may have missed that too.
	s.covered = coverageVersion{}
	unsaved := !s.following
	// With no cursor stored, a crash would put another snapshot in place of the events that were waiting.
	if s.opening, s.following = "", true; unsaved {
		s.save()
	}
}

// publish repeats one message until the stream has it. It is false only when ctx ends.
func (s *sender) publish(ctx context.Context, id string, entry backhaul.Entry, records []event.Record) bool {
	for _, record := range records {
		entry.Events = append(entry.Events, record.JSON)
	}
	entry.Host = s.host
	data := backhaul.Encode(entry)
	// Ids are shared by all sites. The epoch, which no other site can read, keeps one from using up another's.
	id = s.options.Site + ":" + s.epoch + ":" + id
	for ; ctx.Err() == nil; backhaul.Pause(ctx, retryWait) {
		if !s.conn.IsConnected() {
			continue
		}
		if !s.introduced {
			s.introduced = true
			s.beat(s.conn)
			backhaul.Pause(ctx, rivalWait)
		}
		attempt, cancel := context.WithTimeout(ctx, s.ackWait)
		err := s.conn.Store(attempt, s.subjects.Log(s.options.Site), id, data)
		cancel()
		s.refused.Store(errors.As(err, new(*jetstream.APIError)))
		switch {
		case err == nil:
			s.ackWait = max(minAckWait, s.ackWait/2)
			s.health.stored()
			return true
		case ctx.Err() != nil:
		case errors.Is(err, jetstream.ErrNoStreamResponse):
			s.health.refused(fmt.Errorf("there is no stream %s yet: a hub creates it", s.options.Access.StreamName()))
		case errors.Is(err, context.DeadlineExceeded):
			s.ackWait = min(2*s.ackWait, maxAckWait)
			s.health.refused(errors.New("the stream does not acknowledge"))
		default:
			s.health.refused(err)
		}
	}
	return false
}

// save stores the cursor if it has moved, so an idle gateway writes nothing.
func (u *Uplink) save() {
	acked := u.acked.Load()
	if !u.following || acked == u.saved {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	r := u.options.Relay
	now := place{event.Cursor{Epoch: r.Head().Epoch, Seq: acked}, u.subjects.Log(u.options.Site)}
	if r.SaveCheckpoint(ctx, checkpointName, backhaul.Encode(now)) == nil { // the relay reports a full disk
		u.saved = acked
	}
}
