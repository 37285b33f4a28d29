package hub

import (
	"time"

	"siterelay/relay"
	"siterelay/relay/internal/backhaul"
)

// A gateway that turns up under a site's name while the last one may still be running could be a clone of its card.
// All that it sends is held back until the last one has missed its beats, however long messages take on the way.

// newcomer is what waits.
type newcomer struct {
	beat    *heard
	beatAt  time.Duration
	entries []entry
	bytes   int
}

// ownerLease is how long a gateway keeps the name after a beat.
func (o Options) ownerLease() time.Duration { return min(o.SiteSilence, 2*backhaul.BeatInterval) }

// isNewcomer reports whether a message has to wait. A restart on the same host does not.
func (s *site) isNewcomer(epoch, host string, now time.Duration) bool {
	mayBeClone := now < s.ownerUntil && (host == "" || host != s.Host)
	return epoch != s.Epoch && s.Epoch != "" && (mayBeClone || s.newcomer != nil)
}

func (m *mirror) waitingAt(s *site) *newcomer {
	if s.newcomer == nil {
		s.newcomer = &newcomer{}
		s.unconfirmed.lapse(m.wall())
	}
	return s.newcomer
}

// hold keeps an entry. Past the limit it leaves a gap, which a snapshot mends.
func (m *mirror) hold(s *site, e entry) {
	waiting := m.waitingAt(s)
	if waiting.bytes += e.size; waiting.bytes <= maxSiteBytes {
		waiting.entries = append(waiting.entries, e)
	}
}

func (s *site) newcomerIsDue(now time.Duration) bool { return s.newcomer != nil && now >= s.ownerUntil }

// admitNewcomer takes what has waited, once the last gateway is known to be gone.
func (m *mirror) admitNewcomer(stage relay.Stage, s *site) {
	if !s.newcomerIsDue(m.now) {
		return
	}
	waiting := s.newcomer
	s.newcomer = nil
	if waiting.beat != nil {
		m.takeBeat(s, *waiting.beat, waiting.beatAt)
	}
	for _, e := range waiting.entries {
		m.take(stage, s, e)
	}
}

// heldFrom gives, by site, the first message of the stream that is waiting. A restarted hub reads them again.
func (m *mirror) heldFrom() (first map[string]uint64) {
	for name, s := range m.sites {
		if s.newcomer == nil || len(s.newcomer.entries) == 0 {
			continue
		}
		if first == nil {
			first = map[string]uint64{}
		}
		first[name] = s.newcomer.entries[0].streamSeq
	}
	return first
}
