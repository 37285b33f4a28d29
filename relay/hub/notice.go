package hub

import (
	"siterelay/relay"
	"siterelay/relay/internal/backhaul"
)

// The hub's own trouble is one banner. It names no site, because every token sees it.
const (
	noNATS     = "The hub cannot read from its NATS server, so no site's state is current. Tell whoever looks after it."
	connecting = "The hub has not reached its NATS server yet, so no site's state is current."
	catchingUp = "The hub is catching up with its sites, so their states are not current yet."
)

func (h *Hub) show(message string) {
	if message == h.shown {
		return
	}
	h.shown = message
	h.up.Store(message == "")
	h.options.Relay.SetNotice(relay.Notice{Code: "nats", Message: message, Stale: true})
	if message == "" {
		h.cause.Store(nil)
		h.options.Log.Info("following the stream", "stream", h.options.Access.StreamName())
	}
}

// showRefusals says so while a site that speaks cannot get its events into the stream.
func (h *Hub) showRefusals() {
	var refusing bool
	for _, s := range h.mirror.sites {
		refusing = refusing || s.refused && h.mirror.now < s.aliveUntil
	}
	if refusing == h.refusing {
		return
	}
	h.refusing = refusing
	notice := relay.Notice{Code: "nats_full"}
	if refusing {
		notice.Message = "The NATS server refuses to store sites' changes, most likely because its storage is full. Tell whoever looks after it."
		h.options.Log.Warn("NATS refuses to store events; each gateway's log has the server's answer", "stream", h.options.Access.StreamName())
	}
	h.options.Relay.SetNotice(notice)
}

// failed logs a cause once, however often it is met in a row.
func (h *Hub) failed(err error) {
	cause := err.Error()
	if last := h.cause.Swap(&cause); last == nil || *last != cause {
		h.options.Log.Warn("cannot read from NATS", "error", err)
	}
}

func (h *Hub) complain(site string, err error) {
	h.complaints.Do(func() { h.options.Log.Warn("dropped a site's message", "site", clip(site, 64), "error", err) })
}

// tell is best effort: whatever calls for an order calls for it again.
func (h *Hub) tell(subject string, order backhaul.Order) {
	_ = h.publish(subject, backhaul.Encode(order))
}
