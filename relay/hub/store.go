package hub

import (
	"siterelay/relay"
	"siterelay/relay/coverage"
	"siterelay/relay/event"
	"siterelay/relay/hub/internal/tracker"
)

// relayStore is the hub's relay as a tracker.Store.
type relayStore struct{ *relay.Mirror }

func (s relayStore) Entities() []event.Record { return s.Snapshot().Events }

func (s relayStore) WatchedSpans() coverage.Spans { return s.WatchedTime().Spans }

func (s relayStore) UnconfirmedDevices() map[string]int64 {
	byID := map[string]int64{}
	for _, id := range s.Unconfirmed().IDs {
		byID[id] = s.UnconfirmedSince(id)
	}
	return byID
}

func (s relayStore) Commit(change func(tracker.Tx)) error {
	return s.Mirror.Commit(func(stage relay.Stage) { change(stage) })
}

// ensureTracker loads the tracker from the relay: at the start, and again after a commit has failed.
func (h *Hub) ensureTracker() {
	if h.tracker != nil && !h.tracker.NeedsReload() {
		return
	}
	h.tracker = tracker.Load(relayStore{h.relay}, tracker.Options{
		Silence:      h.options.SiteSilence,
		MaxDevices:   h.options.MaxDevices,
		ConfigStatus: h.configs.status,
		Log:          h.options.Log,
	})
}
