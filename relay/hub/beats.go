package hub

import (
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"siterelay/relay/event"
	"siterelay/relay/hub/internal/tracker"
	"siterelay/relay/internal/backhaul"
)

// What the NATS client may hold of beats that it has yet to hand over.
const (
	maxPendingBeats     = 2 * tracker.MaxSites
	maxPendingBeatBytes = 8 << 20
)

// The hub adds this notice to a site's own.
const (
	noticeSlowed = "slowed"
	siteSlowed   = "This site sends more than its share, so the hub is slowing it down and may show it late. That is normal for a while after an outage."
)

var errTooManyBeats = errors.New("it sends more beats than its share")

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
	if !validName {
		h.counts.invalid.Add(1)
		return
	}
	// This comes before the parsing, which is most of a beat's cost.
	within, slowed := h.beatShares.take(site, len(message.Data), time.Now())
	if !within {
		h.notices.logDropped(site, errTooManyBeats)
		return
	}
	beat, err := tracker.ParseBeat(site, message.Data)
	if err != nil {
		h.counts.invalid.Add(1)
		return
	}
	if slowed || h.options.Slowed != nil && h.options.Slowed(site) {
		beat.Notices = append(beat.Notices, event.SiteNotice{Code: noticeSlowed, Message: siteSlowed})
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
