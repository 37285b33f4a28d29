package rtc

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/tokens"
	"siterelay/relay/visible"
	"siterelay/rtc/internal/scrape"
)

// Any sender can name new devices and supplies, so a scrape has its own bounds.
const (
	maxDeviceSeries = 100_000
	// maxSampledLevels is for one device.
	maxSampledLevels = 32
	maxSupplyBytes   = 128
)

// sampledDevices yields the devices that a scope sees. A sample cannot be marked as old, so one that is unconfirmed
// is unknown and has only its labels. While state is not current, all are.
func sampledDevices(r *relay.Relay, scope tokens.Scope) iter.Seq[event.Device] {
	return func(yield func(event.Device) bool) {
		// This comes first, since the relay lists its devices as unconfirmed before it stops being stale.
		stale := r.IsStale()
		view := visible.To(scope, r)
		for d, unconfirmed := range r.EachDevice() {
			if stale || unconfirmed {
				d = event.Device{ID: d.ID, Kind: d.Kind, Name: d.Name, Group: d.Group, State: devices.Unknown}
			}
			if view.HasDevice(d) && !yield(d) {
				return
			}
		}
	}
}

// sampleEachDevice gives whole devices, those in trouble first, for as long as their series fit.
func sampleEachDevice(samples *scrape.Samples, site string, list []event.Device) {
	addInfo := samples.Gauge("device_info", "1 for each device, with its labels.", "site", "device", "name", "kind", "group")
	addState := samples.Gauge("device_state", "1 for each device's present state. An unconfirmed one is unknown.", "site", "device", "state")
	addReason := samples.Gauge("device_reason", "1 for each of a device's present reasons.", "site", "device", "reason")
	addSince := samples.Gauge("device_since_timestamp_seconds", "When a device's state began, or it gained a reason.", "site", "device")
	addLevel := samples.Gauge("device_level_percent", "The level of a supply or battery that a device last gave.", "site", "device", "supply")

	worstFirst := []devices.State{devices.Offline, devices.Degraded, devices.Unknown, devices.Maintenance, devices.Online}
	slices.SortFunc(list, func(a, b event.Device) int {
		return cmp.Or(slices.Index(worstFirst, a.State)-slices.Index(worstFirst, b.State), cmp.Compare(a.ID, b.ID))
	})
	var wanted, omitted int64
	for _, d := range list {
		reasons := d.ShownReasons()
		supplies := sampledSupplies(d.Levels)
		series := 2 + scrape.OneIf(d.Since != 0) + int64(len(reasons)+len(supplies))
		wanted += series
		omitted += int64(len(d.Levels) - len(supplies))
		if wanted > maxDeviceSeries {
			omitted += series
			continue
		}
		addInfo(1, site, d.ID, scrape.LabelValue(d.Name), string(d.Kind), scrape.LabelValue(d.Group))
		addState(1, site, d.ID, string(d.State))
		addSince.Time(d.Since, site, d.ID)
		for _, reason := range reasons {
			addReason(1, site, d.ID, reason)
		}
		for _, supply := range supplies {
			addLevel(int64(d.Levels[supply]), site, d.ID, scrape.LabelValue(supply))
		}
	}
	samples.Gauge("device_series_omitted", "Series about devices that are over a limit, and left out.")(omitted)
}

// sampledSupplies names the lowest levels. A name that is too long is left out, since a cut could make two alike.
func sampledSupplies(levels map[string]int) []string {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(levels)), func(name string) bool { return len(name) > maxSupplyBytes })
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(levels[a]-levels[b], cmp.Compare(a, b)) })
	return names[:min(len(names), maxSampledLevels)]
}
