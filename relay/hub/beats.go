package hub

import (
	"github.com/nats-io/nats.go"

	"siterelay/relay/hub/internal/tracker"
	"siterelay/relay/internal/backhaul"
)

// What the NATS client may hold of beats that it has yet to hand over.
const (
	maxPendingBeats     = 2 * tracker.MaxSites
	maxPendingBeatBytes = 8 << 20
)

func (h *Hub) subscribeToBeats(conn *nats.Conn) error {
	subscription, err := conn.Subscribe(h.subjects.Beat("*"), h.receiveBeat)
	if err != nil {
		return err
	}
	_ = subscription.SetPendingLimits(maxPendingBeats, maxPendingBeatBytes) // fails only on a closed connection
	return nil
}

// receiveBeat runs on the NATS client's goroutine. It stamps a beat with its arrival, and hands it to the follower.
// A beat that would have to wait for a follower is dropped, since by then it would prove nothing.
func (h *Hub) receiveBeat(message *nats.Msg) {
	arrivedAt := h.wallTime()
	site, validName := backhaul.SiteOf(message.Subject)
	beat, err := tracker.ParseBeat(site, message.Data)
	if !validName || err != nil {
		h.counts.invalid.Add(1)
		return
	}
	beat.ArrivedAt = arrivedAt
	// If the hub was frozen or cut off until now, the beat may have waited for it.
	beat.Late = arrivedAt-h.natsSeenAt.Load() > tracker.ClockTolerance

	h.noteGrantsInUse(site, beat.Grants)
	beat.Grants = nil // the tracker keeps beats, and has no use for these

	if !h.following.Load() {
		return
	}
	select {
	case h.beats <- beat:
	default:
	}
}
