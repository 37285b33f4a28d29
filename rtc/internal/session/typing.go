package session

import (
	"encoding/json"
	"sync"

	"golang.org/x/time/rate"

	"siterelay/relay/tokens"
	"siterelay/rtc/wire"
)

// Why typing is dropped.
const (
	dropRate       = "rate"
	dropMalformed  = "malformed"
	dropForbidden  = "forbidden"
	dropOff        = "off"
	dropNoRoom     = "no_room"
	dropReordered  = "reordered"
	dropFull       = "full"
	dropCongestion = "congestion"
)

const (
	typingPerSecond = 20
	typingBurst     = 40
	// MaxTypingMessage is the most bytes in a typing message.
	MaxTypingMessage = 1024

	// One small frame now and then cannot crowd status out of the congestion window that the channels share.
	leaseFrameInterval = 250
	leaseFrameBytes    = 1000
	// statusBacklog is above the few events that are in flight on any healthy link.
	statusBacklog = 8 << 10
)

// typist is what a connection has typed. It has its own lock, so that a flood never waits on status, nor status on it.
type typist struct {
	limiter *rate.Limiter

	mu   sync.Mutex
	gone bool
	// last holds the last n of each room. Only rooms that exist get in.
	last map[string]int64
}

// audience is what a connection has been told of others' typing.
type audience struct {
	version   uint64
	nextFrame int64
}

func (s *Session) takesPart() bool {
	typing := s.group.typing.Load()
	return typing.Enabled && s.draw < typing.SampleRate
}

// ReceiveTyping takes a message from the typing channel. Whatever is wrong with it, it is only dropped.
func (s *Session) ReceiveTyping(data []byte) {
	defer s.contain()
	if reason := s.admit(data); reason != "" {
		s.dropTyping(reason)
		return
	}
	signal(s.group.leasesChanged)
}

// admit checks what is the connection's own before it touches anything shared.
func (s *Session) admit(data []byte) (dropped string) {
	var message struct {
		Type   string `json:"type"`
		Room   string `json:"room"`
		Active *bool  `json:"active"`
		N      *int64 `json:"n"`
	}
	switch {
	case !s.takesPart():
		return dropOff
	case !s.client.Role.Includes(tokens.Operator):
		return dropForbidden
	case !s.typist.limiter.Allow():
		return dropRate
	case len(data) > MaxTypingMessage || json.Unmarshal(data, &message) != nil ||
		message.Type != wire.TypeTyping || message.Active == nil || message.N == nil:
		return dropMalformed
	case !s.group.options.Relay.HasRoom(message.Room):
		return dropNoRoom
	}
	t, g := &s.typist, s.group
	t.mu.Lock()
	defer t.mu.Unlock()
	if last, typed := t.last[message.Room]; typed && *message.N <= last || t.gone {
		return dropReordered
	}
	if t.last == nil {
		t.last = map[string]int64{}
	}
	t.last[message.Room] = *message.N
	now := g.clock()
	if !*message.Active {
		g.leases.Release(message.Room, s.client.Actor, s.id, now)
	} else if !g.leases.Hold(message.Room, s.client.Actor, s.id, now, now+g.Typing().Lease.Milliseconds()) {
		return dropFull
	}
	return ""
}

func (s *Session) releaseLeases() {
	t, g := &s.typist, s.group
	t.mu.Lock()
	defer t.mu.Unlock()
	for room := range t.last {
		g.leases.Release(room, s.client.Actor, s.id, g.clock())
		signal(g.leasesChanged)
	}
	t.last, t.gone = nil, true
}

func (s *Session) dropTyping(reason string) {
	s.droppedTyping.Add(1)
	s.group.metrics.typingDropped.WithLabelValues(reason).Inc()
}

// sendLeases sends one frame of what changed, if status has nothing waiting. It gives when to try again.
// What is not sent is not queued either: the table holds only the latest state, and forgets it at expiry.
func (s *Session) sendLeases(now int64) int64 {
	a, table := &s.audience, &s.group.leases
	if s.closed != "" || s.phase == waiting || !s.takesPart() || table.Version() == a.version {
		return never
	}
	if now < a.nextFrame {
		return a.nextFrame
	}
	changes, version := table.Changes(a.version, now)
	frame := wire.Leases{Type: wire.TypeLeases, Clock: now}
	room := leaseFrameBytes - len(encode(frame))
	for _, change := range changes {
		if change.Actor == s.client.Actor {
			continue
		}
		lease := wire.Lease{Room: change.Room, Actor: change.Actor, Expires: change.Expires}
		if room -= len(encode(lease)) + 1; room < 0 {
			version = change.Version - 1
			break
		}
		frame.Leases = append(frame.Leases, lease)
	}
	if len(frame.Leases) == 0 {
		a.version = version
		return never
	}
	a.nextFrame = now + leaseFrameInterval
	if s.hasMore() || s.request != nil || s.status.Buffered() > statusBacklog || s.typing.Buffered() > 0 {
		s.dropTyping(dropCongestion)
		return a.nextFrame
	}
	if data := encode(frame); s.typing.Send(data, false) == nil {
		s.counts.Typing.add(len(data), s.group.metrics.typing)
	}
	a.version = version
	return a.nextFrame
}
