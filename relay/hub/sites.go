package hub

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"siterelay/devices"
	"siterelay/relay/event"
)

// Site is a site's status, with its devices counted by state. An unconfirmed one counts as unknown.
type Site struct {
	event.Site
	Devices map[devices.State]int `json:"devices"`
}

// Sites lists them by name.
func (h *Hub) Sites() []Site { return h.SitesCounting(func(event.Device) bool { return true }) }

// SitesCounting is Sites, with only some devices counted.
func (h *Hub) SitesCounting(counts func(event.Device) bool) []Site {
	byName := map[string]Site{}
	for _, record := range h.relay.Sites() {
		status := h.configs.withPresentStatus(statusIn(record))
		byName[status.ID] = Site{Site: status, Devices: map[devices.State]int{}}
	}
	for device := range h.relay.CurrentDevices() {
		if site, found := byName[device.Site]; found && counts(device) {
			site.Devices[device.State]++
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Site) int { return cmp.Compare(a.ID, b.ID) })
}

// Status gives one site's, if the hub knows the site.
func (h *Hub) Status(site string) (status event.Site, found bool) {
	record, found := h.relay.Latest(event.SitePrefix + site)
	if !found {
		return event.Site{}, false
	}
	status = statusIn(record)
	return status, status.State != "" // a site.removed event has no state
}

func statusIn(record event.Record) event.Site {
	var e struct{ Data event.Site }
	_ = json.Unmarshal(record.JSON, &e) // the hub encoded it
	return e.Data
}
