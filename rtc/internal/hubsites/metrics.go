package hubsites

import (
	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/tokens"
	"siterelay/relay/visible"
	"siterelay/rtc/internal/scrape"
)

// Sample adds the metrics of the sites that a scope sees. The hub stands in for the shops, which Prometheus cannot reach.
func (s *Sites) Sample(samples *scrape.Samples, scope tokens.Scope) {
	samples.Gauge("hub_up", "1 while the hub keeps up with NATS and its sites. At 0, no site's metrics are current.")(scrape.OneIf(s.Hub.Up()))
	s.sampleSites(samples, scope)
	s.sampleDevices(samples, scope)
	if scope.SeesAll() {
		s.sampleTotals(samples)
	}
}

func (s *Sites) sampleSites(samples *scrape.Samples, scope tokens.Scope) {
	addUp := samples.Gauge("site_up", "1 while the hub's copy of the site is current.", "site")
	addCount := samples.Gauge("site_devices", "A site's devices by state.", "site", "state")
	for _, site := range s.visibleSites(scope) {
		if site.NotJoined() {
			continue // A 0 would set off an alerting rule.
		}
		addUp(scrape.OneIf(site.State == devices.Online), site.ID)
		for _, state := range devices.States() {
			addCount(int64(site.Devices[state]), site.ID, string(state))
		}
	}
}

func (s *Sites) sampleDevices(samples *scrape.Samples, scope tokens.Scope) {
	addState := samples.BulkGauge("device_state", "1 for each device's present state.", "device", "kind", "site", "state")
	addLevel := samples.BulkGauge("device_level", "A device's last known level, from 0 to 100.", "device", "level", "site")
	view := visible.To(scope, s.Relay)
	for device := range s.Relay.CurrentDevices() {
		if !view.HasDevice(device) {
			continue
		}
		site, id := event.SplitHubID(device.ID)
		addState(1, id, string(device.Kind), site, string(device.State))
		for name, value := range device.Levels {
			addLevel(int64(value), id, scrape.LabelValue(name), site)
		}
	}
}

func (s *Sites) sampleTotals(samples *scrape.Samples) {
	messages, resyncs := s.Hub.Counts()
	addMessages := samples.Counter("hub_messages_total", "Sites' messages by what became of them.", "result")
	for result, count := range messages {
		addMessages(count, result)
	}
	samples.Counter("hub_resyncs_total", "Snapshots that the hub has asked sites for.")(resyncs)
}
