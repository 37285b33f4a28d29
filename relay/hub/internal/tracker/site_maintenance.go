package tracker

import (
	"bytes"

	"siterelay/relay/event"
)

// A site's maintenance is read from its devices' events, and not from its beats. So a hub that was away when it began or ended
// learns of it from the stream, even if the gateway is switched off by then.

// siteMaintenance follows the devices that are in their site's maintenance. The zero value is none.
type siteMaintenance struct {
	// latest is as the last of them gave it.
	latest   event.SiteMaintenance
	entities map[string]bool
}

// note takes an event of any of the site's entities.
func (m *siteMaintenance) note(change event.Event) {
	var given *event.SiteMaintenance
	if change.Type == event.DeviceStatus && bytes.Contains(change.Data, []byte(`"site_maintenance":{`)) {
		given = decodeStored[event.Device](change.Data).SiteMaintenance
	}
	if given == nil {
		delete(m.entities, change.Entity)
		return
	}
	if m.entities == nil {
		m.entities = map[string]bool{}
	}
	m.entities[change.Entity] = true
	m.latest = *given
}

// at gives the maintenance that is in force, or nil. The hub ends it by its own clock, since the gateway may be off.
func (m *siteMaintenance) at(now int64) *event.SiteMaintenance {
	if len(m.entities) == 0 || m.latest.Until <= now {
		return nil
	}
	return new(m.latest)
}
