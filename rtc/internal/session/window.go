package session

import "siterelay/rtc/wire"

// What may be unacknowledged, and what may sit in the pipe. One frame may overshoot each.
const (
	windowEvents = 4096
	windowBytes  = 1 << 20
	highWater    = 4 * LowWater
)

// window is the flow control. A frozen tab's browser goes on acknowledging packets, so only our own acks count.
type window struct {
	sent, acked int64
	// unacked is oldest first, and unackedEvents and unackedBytes are its sums.
	unacked       []sentFrame
	unackedEvents int64
	unackedBytes  int

	// owing is whether the stall timer runs, and progress when it last started.
	owing    bool
	progress int64
	// snapshotEnd and drained count bytes of the status pipe: to the last snapshot page, and that have left it.
	snapshotEnd, drained int64
	// recovering is when the request in hand came, plus 1. Zero is none.
	recovering int64
}

type sentFrame struct {
	seq, events, at int64
	bytes           int
}

func (s *Session) hasRoom() bool {
	if s.status.Buffered() >= highWater {
		return false
	}
	return s.phase == snapshotting || s.unackedEvents < min(windowEvents, s.group.options.MaxLag) && s.unackedBytes < windowBytes
}

func (s *Session) track(seq, events int64, bytes int, now int64) {
	if s.sent = seq; seq > s.acked {
		s.unacked = append(s.unacked, sentFrame{seq: seq, events: events, bytes: bytes, at: now})
		s.unackedEvents, s.unackedBytes = s.unackedEvents+events, s.unackedBytes+bytes
	}
	s.checkRecovered(now)
}

func (s *Session) forgetFrames() { s.unacked, s.unackedEvents, s.unackedBytes = nil, 0, 0 }

func (s *Session) ack(seq, now int64) {
	if seq <= s.acked {
		return
	}
	s.acked, s.progress = seq, now
	for len(s.unacked) > 0 && s.unacked[0].seq <= seq {
		frame := s.unacked[0]
		s.unacked, s.unackedEvents, s.unackedBytes = s.unacked[1:], s.unackedEvents-frame.events, s.unackedBytes-frame.bytes
	}
	s.checkRecovered(now)
	if !s.hasMore() {
		s.owing = s.acked < s.sent
		return
	}
	// Deciding this on an ack spares a frozen client a snapshot. One in hand is seen through first, or none might ever end.
	settled := s.phase == live && seq >= s.target || s.phase == replaying && !s.byTime
	if settled && s.released()-seq > s.group.options.MaxLag {
		s.startSnapshot(wire.Lagged)
	}
	s.Wake()
}

func (s *Session) checkRecovered(now int64) {
	if s.recovering != 0 && s.phase == live && s.acked >= s.target {
		s.group.metrics.recovery.Observe(float64(now-s.recovering+1) / 1000)
		s.recovering = 0
	}
}

// owe starts the stall timer, unless it runs.
func (s *Session) owe(now int64) {
	if !s.owing {
		s.owing, s.progress = true, now
	}
}

// checkStall closes a client that has made no progress for too long, and gives when to look again.
func (s *Session) checkStall(now int64) int64 {
	drained := s.counts.Status.Bytes - int64(s.status.Buffered())
	if drained > s.drained && s.drained < s.snapshotEnd {
		s.progress = now
	}
	s.drained = drained
	if s.owing = s.owing && (s.acked < s.sent || s.hasMore()); !s.owing {
		return never
	}
	deadline := s.progress + s.group.options.StallTimeout.Milliseconds()
	if now >= deadline {
		s.close(wire.SlowConsumer, "")
	}
	return deadline
}
