package session

import (
	"math"

	"siterelay/rtc/wire"
)

// In milliseconds.
const (
	heartbeatInterval = 2000
	followUpInterval  = 10
	never             = math.MaxInt64
)

// heartbeats is what the client was last told about the gateway, and when it is next told.
type heartbeats struct {
	next    int64
	typing  bool
	notices *[]wire.Notice

	followUps    int
	nextFollowUp int64
	lastLive     int64
}

func (s *Session) welcome() {
	g := s.group
	head, now := g.options.Relay.Head(), g.clock()
	g.releaseIfFrozen(now)
	s.beat = heartbeats{next: now + heartbeatInterval, typing: s.takesPart(), notices: g.notices.Load(), lastLive: -heartbeatInterval}
	s.send(encode(wire.Welcome{
		Type: wire.TypeWelcome, Protocol: wire.Protocol, Site: g.options.Site, Epoch: head.Epoch + s.client.Scope, Seq: head.Seq,
		Clock: now, Actor: s.client.Actor, Role: string(s.client.Role), Typing: s.beat.typing,
		Get: s.client.Get != nil, Hub: g.options.Hub, Build: g.options.Build, Time: g.options.Relay.Now().UnixMilli(), Notices: *s.beat.notices,
	}), false)
}

// heartbeat sends one when it is due or has news, and gives when it is next due.
func (s *Session) heartbeat(now int64, notices *[]wire.Notice) int64 {
	// A heartbeat says that the client's state is current, so it waits for the rest of the unconfirmed set.
	if s.owesUnconfirmed() {
		return now + heartbeatInterval
	}
	b, g := &s.beat, s.group
	// A stale notice is lifted only once the client has been sent what was found after it.
	if s.hasMore() && wire.AnyStale(*b.notices) && !wire.AnyStale(*notices) {
		notices = b.notices
	}
	typing := s.takesPart()
	followUp := false
	if b.followUps > 0 && now >= b.nextFollowUp {
		b.followUps, b.nextFollowUp = b.followUps-1, now+followUpInterval
		if followUp = s.acked < s.sent && s.status.Buffered() > 0; !followUp {
			b.followUps = 0
		}
	}
	if followUp || now >= b.next || typing != b.typing || notices != b.notices {
		b.next, b.typing, b.notices = now+heartbeatInterval, typing, notices
		s.send(encode(wire.Heartbeat{
			Type: wire.TypeHeartbeat, Seq: s.sent, Clock: now, Typing: typing, Unconfirmed: s.told.version,
			Time: g.options.Relay.Now().UnixMilli(), Notices: *notices,
		}), false)
	}
	if b.followUps > 0 {
		return min(b.next, b.nextFollowUp)
	}
	return b.next
}

// warnIfStale sends a new stale notice ahead of any page or event, which would otherwise pass for current.
func (s *Session) warnIfStale(now int64, notices *[]wire.Notice) {
	if notices != s.beat.notices && wire.AnyStale(*notices) {
		s.heartbeat(now, notices)
	}
}

// sentLive books follow-ups for a frame that no other is likely to follow soon. SCTP resends a lost packet
// early only when later ones arrive; alone, it waits for the retransmission time-out.
func (s *Session) sentLive(now int64) {
	b := &s.beat
	b.followUps, b.nextFollowUp = 0, now+followUpInterval
	if s.group.options.FollowUps && now-b.lastLive > 2*max(followUpInterval, s.group.gap.Load()) {
		b.followUps = 2
	}
	b.lastLive = now
}
