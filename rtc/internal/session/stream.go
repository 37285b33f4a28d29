package session

import (
	"encoding/json"
	"errors"
	"strings"

	"golang.org/x/time/rate"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/rtc/wire"
)

// phase is what a connection's one stream is doing.
type phase int

const (
	waiting phase = iota
	snapshotting
	replaying
	live
)

func (p phase) String() string { return [...]string{"waiting", "snapshot", "replay", "live"}[p] }

// Requests beyond this rate wait their turn, and only the last one that waits is answered.
const (
	requestsPerSecond = 5
	requestBurst      = 20
)

// stream is a client's place in the log. It holds no events but a shared snapshot's, so a stuck client costs no memory.
type stream struct {
	phase    phase
	request  *wire.Request
	requests *rate.Limiter
	req      json.Number
	compress bool
	// target is where the snapshot or replay in hand ends.
	target int64
	// byTime marks a replay that is history for a bot, which a snapshot would not stand in for.
	byTime bool

	snapshot relay.Snapshot
	reason   string
	page     int
	// pagesToAck counts pages that the client may answer with an ack that does not advance.
	pagesToAck int

	window
}

// advance sends as much as the client has room for, and gives when to try again without a Wake.
func (s *Session) advance(now int64) int64 {
	if s.request != nil && s.closed == "" {
		if !s.requests.Allow() {
			return now + 1000/requestsPerSecond
		}
		s.reposition(*s.request, now)
	}
	for s.sendUnconfirmed() && s.hasMore() && s.hasRoom() {
		s.owe(now)
		if s.phase == snapshotting {
			s.sendSnapshotPage(now)
			continue
		}
		// Whatever keeps the log from being read, memory has the current state.
		if err := s.sendEvents(now); err != nil {
			s.startSnapshot(wire.Trimmed)
		}
	}
	if s.hasMore() {
		s.owe(now)
	}
	return never
}

func (s *Session) hasMore() bool {
	return s.owesUnconfirmed() || s.phase == snapshotting || s.phase == replaying || s.phase == live && s.sent < s.released()
}

func (s *Session) reposition(request wire.Request, now int64) {
	s.request, s.req, s.byTime, s.snapshot = nil, request.Req, false, relay.Snapshot{}
	s.recovering = now + 1
	// The set is read before the answer's end is chosen, so the answer has the event of every device that has left it.
	if s.told.set == nil || request.Unconfirmed {
		s.restartUnconfirmed()
	}
	after, reason := s.resume(request)
	if reason != "" {
		s.startSnapshot(reason)
		return
	}
	s.group.metrics.resumes.WithLabelValues("replay").Inc()
	if after > s.acked {
		s.progress = now
	}
	s.phase, s.target = replaying, s.group.options.Relay.Head().Seq
	s.group.refreshUnconfirmed()
	s.sent, s.acked = after, after
	s.forgetFrames()
}

// resume gives the position to replay from, or else the reason for a snapshot.
func (s *Session) resume(request wire.Request) (after int64, reason string) {
	r := s.group.options.Relay
	var err error
	switch {
	case request.Type == wire.TypeSnapshot:
		return 0, wire.Requested
	case request.Seq != nil:
		epoch, sameScope := strings.CutSuffix(request.Epoch, s.client.Scope)
		if !sameScope {
			return 0, wire.UnknownCursor
		}
		after, err = *request.Seq, r.Resumable(event.Cursor{Epoch: epoch, Seq: *request.Seq})
	default:
		after, err = r.Since(*request.Since)
		s.byTime = true
	}
	switch {
	case errors.Is(err, relay.ErrUnknownCursor):
		return 0, wire.UnknownCursor
	case err != nil:
		return 0, wire.Trimmed
	case !s.byTime && r.Head().Seq-after > s.group.options.MaxLag:
		return 0, wire.Lagged
	}
	return after, ""
}

func (s *Session) startSnapshot(reason string) {
	s.group.metrics.resumes.WithLabelValues(reason).Inc()
	s.phase, s.reason, s.page, s.byTime = snapshotting, reason, 0, false
	s.snapshot = s.group.options.Relay.Snapshot()
	s.snapshot.Epoch, s.snapshot.Events = s.snapshot.Epoch+s.client.Scope, s.visible(s.snapshot.Events)
	s.target = s.snapshot.Seq
	s.group.refreshUnconfirmed()
}

func (s *Session) sendSnapshotPage(now int64) {
	records := firstPage(s.snapshot.Events)
	s.snapshot.Events = s.snapshot.Events[len(records):]
	done := len(s.snapshot.Events) == 0
	s.sendPage(withEvents(wire.Snapshot{
		Type: wire.TypeSnapshot, Req: s.req, Epoch: s.snapshot.Epoch, Seq: s.target, Reason: s.reason, Page: s.page, Done: done,
		Unconfirmed: s.told.version,
	}, records))
	s.page++
	s.snapshotEnd = s.counts.Status.Bytes
	if done {
		s.phase, s.snapshot = live, relay.Snapshot{}
		s.forgetFrames()
		s.track(s.target, 0, 0, now)
	}
}

// sendEvents sends the next stretch of the log. A replay and the live stream differ only in their envelope.
func (s *Session) sendEvents(now int64) error {
	after := s.sent
	if s.phase == live {
		released := s.released()
		// Devices may have become unconfirmed since the caller looked, and before an event that was just released.
		if !s.sendUnconfirmed() {
			return nil
		}
		frame, err := s.liveFrame(released)
		if err == nil {
			s.send(frame.data, frame.binary)
			s.track(frame.seq, frame.seq-after, frame.size, now)
			s.sentLive(now)
		}
		return err
	}
	records, err := s.read(after, s.target, pageBytes)
	if err != nil {
		return err
	}
	page := wire.ReplayResponse{Type: wire.TypeReplayResponse, Req: s.req, After: after, Seq: after + int64(len(records))}
	page.Done, page.Unconfirmed = page.Seq == s.target, s.told.version
	if records = s.visible(records); len(records) > 0 {
		page.Count, page.From, page.To = len(records), records[0].At, records[len(records)-1].At
	}
	message := withEvents(page, records)
	s.sendPage(message)
	if page.Done {
		s.phase = live
	}
	s.track(page.Seq, page.Seq-after, len(message), now)
	return nil
}

func (s *Session) read(after, last int64, maxBytes int) ([]event.Record, error) {
	if after >= last {
		return nil, nil
	}
	return s.group.options.Relay.After(after, int(min(last-after, maxFrameEvents)), maxBytes)
}

func (s *Session) visible(records []event.Record) []event.Record {
	if s.client.Sees == nil {
		return records
	}
	var seen []event.Record
	for _, record := range records {
		if s.client.Sees(record) {
			seen = append(seen, record)
		}
	}
	return seen
}

func (s *Session) sendPage(message []byte) {
	s.pagesToAck++
	s.send(pack(message, s.compress))
}
