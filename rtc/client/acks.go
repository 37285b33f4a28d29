package client

import (
	"time"

	"siterelay/rtc/wire"
)

// Each ack costs the gateway a wake-up, so a busy stream is acknowledged in bulk, well inside the
// protocol's limits. A lone event is acknowledged at once, which saves the extra heartbeats that
// the gateway sends after an unacknowledged frame.
const (
	ackEvery   = 250 * time.Millisecond
	ackEvents  = 500
	ackBytes   = 96 << 10
	statsEvery = 5 * time.Second
)

// acks tracks what has come since the last ack.
type acks struct {
	events, bytes int
	// urgent is set by a page of a snapshot or a replay, since the next ones may be waiting for its ack.
	urgent bool
	sentAt time.Duration
}

func (a *acks) add(events, bytes int) {
	a.events += events
	a.bytes += bytes
}

func (a *acks) due(now time.Duration) bool {
	return a.urgent || a.events >= ackEvents || a.bytes >= ackBytes || (a.bytes > 0 && now-a.sentAt >= ackEvery)
}

func (c *Core) acknowledge(now time.Duration, step *Step) {
	if c.session.ended || !c.session.acks.due(now) {
		return
	}
	c.session.acks = acks{sentAt: now}
	step.Send = append(step.Send, encode(wire.Ack{Type: wire.TypeAck, Seq: c.cursor.Seq}))
}

func (c *Core) sendStats(now time.Duration, step *Step) {
	if c.counts == c.reported || now-c.reportedAt < statsEvery {
		return
	}
	step.Send = append(step.Send, encode(wire.Stats{
		Type:       wire.TypeStats,
		Duplicates: c.counts.Duplicates - c.reported.Duplicates,
		Late:       c.counts.Late - c.reported.Late,
		Gaps:       c.counts.Gaps - c.reported.Gaps,
	}))
	c.reported = c.counts
	c.reportedAt = now
}
