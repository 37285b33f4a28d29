package tracker

import (
	"slices"
	"time"

	"siterelay/relay/internal/backhaul"
)

// maxFormerEpochs bounds the earlier gateways that a site remembers.
const maxFormerEpochs = 8

// identity says which gateway has a site's name.
//
// A new epoch is a restart, a replacement, or a clone of the gateway's card that runs beside it. So the gateway that the
// cursor follows has a lease on the name, and all that another sends is held back as a takeover. If the lease runs out,
// the takeover is completed. If the first gateway speaks again, the site is a duplicate, and neither is believed.
type identity struct {
	// beatEpoch is that of the last beat, and formerEpochs are those before it.
	beatEpoch    string
	formerEpochs []string
	// leaseUntil is how long the gateway that the cursor follows may still be running.
	leaseUntil time.Duration
	// takeover is nil unless another gateway is waiting for the name.
	takeover *takeover
	// duplicateUntil is one silence after two gateways were last seen to be running.
	duplicateUntil time.Duration
}

// takeover is what a gateway has sent while it waits for the name.
type takeover struct {
	// beat is its latest, or nil.
	beat    *Beat
	entries []Entry
	bytes   int
}

// isOtherGateway reports whether a beat in this epoch is from another sender than the last beat.
func (i *identity) isOtherGateway(epoch string) bool {
	return i.beatEpoch != "" && epoch != i.beatEpoch
}

// heldBeat gives the latest beat of a gateway that is waiting for the name, or nil.
func (i *identity) heldBeat() *Beat {
	if i.takeover == nil {
		return nil
	}
	return i.takeover.beat
}

// nameLease is how long a gateway keeps the name after a beat.
func (s *Site) nameLease() time.Duration { return min(s.silence(), 2*backhaul.BeatInterval) }

func (s *Site) isDuplicate() bool { return s.now() < s.identity.duplicateUntil }

// noteSender records which gateway a beat is from, and so finds two that use one name.
func (s *Site) noteSender(epoch string) {
	id := &s.identity
	if s.provesDuplicate(epoch) {
		id.duplicateUntil = s.now() + s.silence()
		s.liveness.onlineUntil = 0
		s.liveness.graceUntil = id.duplicateUntil + s.silence()
	}
	if id.isOtherGateway(epoch) {
		id.formerEpochs = append(id.formerEpochs, id.beatEpoch)
		if len(id.formerEpochs) > maxFormerEpochs {
			id.formerEpochs = id.formerEpochs[1:]
		}
		s.restartCatchUp()
	}
	id.beatEpoch = epoch
	if epoch == s.progress.Epoch || s.isDuplicate() {
		id.takeover = nil
	}
}

// provesDuplicate reports whether a beat in this epoch is from a gateway that another had seemed to replace.
func (s *Site) provesDuplicate(epoch string) bool {
	id := &s.identity
	formerIsBack := id.isOtherGateway(epoch) && slices.Contains(id.formerEpochs, epoch)
	holderIsBack := epoch == s.progress.Epoch && id.heldBeat() != nil
	return formerIsBack || holderIsBack
}

// mustHold reports whether a message has to wait for the name. A restart on the same host need not, as it is no clone.
func (s *Site) mustHold(epoch, host string) bool {
	if s.progress.Epoch == "" || epoch == s.progress.Epoch {
		return false
	}
	if s.identity.takeover != nil {
		return true
	}
	sameHost := host != "" && host == s.progress.Host
	return !sameHost && s.now() < s.identity.leaseUntil
}

// ensureTakeover begins a takeover if there is none. Until it ends, the hub cannot tell whose devices it shows.
func (s *Site) ensureTakeover() *takeover {
	if s.identity.takeover == nil {
		s.identity.takeover = &takeover{}
		s.unconfirmed.markAll(s.tracker.wallTime())
	}
	return s.identity.takeover
}

func (s *Site) holdBeat(beat Beat) {
	held := s.ensureTakeover()
	held.beat = &beat
}

// holdEntry drops what is over the limit. That leaves a gap, which a snapshot mends.
func (s *Site) holdEntry(e Entry) {
	held := s.ensureTakeover()
	held.bytes += e.size
	if held.bytes <= maxSiteBytes {
		held.entries = append(held.entries, e)
	}
}

func (s *Site) isTakeoverDue() bool {
	return s.identity.takeover != nil && s.now() >= s.identity.leaseUntil
}

// completeTakeover applies what was held back, once the lease of the gateway before has run out.
func (s *Site) completeTakeover(tx Tx) {
	if !s.isTakeoverDue() {
		return
	}
	held := s.identity.takeover
	s.identity.takeover = nil
	if held.beat != nil {
		s.acceptBeat(*held.beat)
	}
	for _, e := range held.entries {
		s.applyEntry(tx, e)
	}
}
