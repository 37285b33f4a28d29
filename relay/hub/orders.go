package hub

import (
	"siterelay/relay/hub/internal/tracker"
	"siterelay/relay/internal/backhaul"
)

// sendOrder is best effort: whatever calls for an order will call for it again.
func (h *Hub) sendOrder(site string, order backhaul.Order) {
	_ = h.publish(h.subjects.To(site), backhaul.Encode(order))
}

// pingAll asks every site for a beat. It is best effort too.
func (h *Hub) pingAll() {
	_ = h.publish(h.subjects.All(), backhaul.Encode(backhaul.Order{Type: backhaul.OrderPing}))
}

// sendDueOrder sends what the tracker wants said to a site, if anything.
func (h *Hub) sendDueOrder(site *tracker.Site) {
	due := site.DueOrder()
	switch due {
	case "":
		return
	case backhaul.OrderResync:
		h.counts.resyncs.Add(1)
		h.options.Log.Info("asking for a snapshot", "site", site.Name())
	case backhaul.OrderDuplicate:
		// Their beats show whether both gateways are still there.
		h.sendOrder(site.Name(), backhaul.Order{Type: backhaul.OrderPing})
	}
	h.sendOrder(site.Name(), backhaul.Order{Type: due})
	site.MarkOrderSent(due)
}
