package uplink

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/internal/follow"
)

const (
	// snapshotInterval keeps a whole state in the stream, whose messages age out, for a new hub to read while the site is down.
	snapshotInterval = 24 * time.Hour
	// idleInterval is how often an idle sender looks at the clock and the time zone, of which the relay gives no sign.
	idleInterval = time.Minute
)

// sender turns the log into entries on one connection. It has one entry in flight, so order holds, and batches grow
// by themselves on a slow link. It repeats each entry until the stream has it, so its methods fail only when ctx ends.
type sender struct {
	*Uplink
	link           Link
	epoch          string
	nextSnapshotAt time.Time
	// ackWait is the present limit on the wait for an acknowledgement.
	ackWait time.Duration
	// introduced is set once a beat has gone ahead of the first entry.
	introduced bool
}

func (u *Uplink) sendLog(ctx context.Context, link Link) {
	s := &sender{
		Uplink:         u,
		link:           link,
		epoch:          u.options.Relay.Head().Epoch,
		nextSnapshotAt: time.Now().Add(snapshotInterval),
		ackWait:        minAckWait,
	}
	if u.startOwed && s.sendStart(ctx) != nil {
		return
	}
	if u.emptyStateOwed && s.sendSnapshot(ctx, event.Snapshot{Cursor: event.Cursor{Epoch: s.epoch}}) != nil {
		return
	}
	u.emptyStateOwed = false
	u.follower.Run(ctx, follow.Handler{Events: s.sendEvents, Snapshot: s.sendSnapshot, CaughtUp: s.onCaughtUp})
}

// sendStart tells hubs that this epoch continues the log that they have, so that they need no snapshot.
func (s *sender) sendStart(ctx context.Context) error {
	err := s.publish(ctx, "start", backhaul.Entry{
		Type:    backhaul.EntryStart,
		Cursor:  event.Cursor{Epoch: s.epoch, Seq: s.follower.Seq()},
		Lineage: s.options.Relay.EpochEnds(backhaul.MaxLineage),
	})
	s.startOwed = err != nil
	return err
}

func (s *sender) sendEvents(ctx context.Context, records []event.Record) error {
	if err := s.sendCoverageIfChanged(ctx); err != nil {
		return err
	}
	first, last := records[0].Seq, records[len(records)-1].Seq
	return s.publish(ctx, fmt.Sprint(first, "-", last), backhaul.Entry{
		Type:   backhaul.EntryEvents,
		Cursor: event.Cursor{Epoch: s.epoch, Seq: first - 1},
		Events: rawEvents(records),
	})
}

func (s *sender) sendSnapshot(ctx context.Context, snapshot event.Snapshot) error {
	// With a beat before it, a hub knows that the snapshot is current as it arrives.
	s.sendBeat(s.link)
	// The id is random since the same state may be asked for twice, and the stream would drop the second as a repeat.
	id := rand.Text()
	pages := splitIntoPages(snapshot.Events)
	for number, page := range pages {
		err := s.publish(ctx, fmt.Sprint(id, "-", number), backhaul.Entry{
			Type:   backhaul.EntrySnapshot,
			Cursor: snapshot.Cursor,
			Page:   number,
			Done:   number == len(pages)-1,
			Events: rawEvents(page),
		})
		if err != nil {
			return err
		}
	}
	// A hub that needs a snapshot may have missed the coverage too.
	s.sentCoverage = coverageVersion{}
	return nil
}

func (s *sender) onCaughtUp(ctx context.Context) time.Time {
	_ = s.sendCoverageIfChanged(ctx) // If ctx has ended, the next connection sends it.
	now := time.Now()
	if !now.Before(s.nextSnapshotAt) {
		s.nextSnapshotAt = now.Add(snapshotInterval)
		s.follower.RequestSnapshot()
	}
	return now.Add(idleInterval)
}

// splitIntoPages gives at least one page, which is empty for a site with no devices. No other page is empty.
func splitIntoPages(records []event.Record) [][]event.Record {
	var pages [][]event.Record
	start, size := 0, 0
	for i, record := range records {
		if i > start && size+len(record.JSON) >= backhaul.PageBytes {
			pages = append(pages, records[start:i])
			start = i
			size = 0
		}
		size += len(record.JSON) + len(",")
	}
	return append(pages, records[start:])
}

func rawEvents(records []event.Record) []json.RawMessage {
	events := make([]json.RawMessage, len(records))
	for i, record := range records {
		events[i] = record.JSON
	}
	return events
}
