package rules

import (
	"encoding/json"
	"time"

	"siterelay/relay/event"
	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/state"
)

// The maintenance of a whole site is one checkpoint, from which every device derives its own share. So a device that comes
// later has it too, and a device's own maintenance goes on beside it. All devices change in one commit.

const siteMaintenanceCheckpoint = "site_maintenance"

// checkpointReader is a state.State or a state.Txn.
type checkpointReader interface {
	Checkpoint(name string) []byte
}

// SiteMaintenance gives the one in force, or nil.
func SiteMaintenance(checkpoints checkpointReader) *event.SiteMaintenance {
	stored := checkpoints.Checkpoint(siteMaintenanceCheckpoint)
	if len(stored) == 0 {
		return nil
	}
	var m event.SiteMaintenance
	_ = json.Unmarshal(stored, &m) // the rules encoded it
	return &m
}

// startedMaintenance is a site's maintenance that began in this run, with its end on a clock that cannot be stepped.
type startedMaintenance struct {
	event.SiteMaintenance
	ends clock.Mono
}

// StartSiteMaintenance puts the site under maintenance by origin's Actor, in place of any that it has.
func (g *Gateway) StartSiteMaintenance(tx *state.Txn, reason string, length time.Duration, origin Origin) {
	m := event.SiteMaintenance{Reason: reason, By: origin.Actor, Until: tx.Now.Wall.Add(length).UnixMilli()}
	g.siteMaintenance = startedMaintenance{SiteMaintenance: m, ends: tx.Now.Mono.Add(length)}
	g.scheduleSweep(g.siteMaintenance.ends)
	tx.SetCheckpoint(siteMaintenanceCheckpoint, encode(m))
	g.updateAll(tx, origin)
}

// EndSiteMaintenance lets each device show its reading again, or its own maintenance.
func (g *Gateway) EndSiteMaintenance(tx *state.Txn, origin Origin) {
	tx.SetCheckpoint(siteMaintenanceCheckpoint, nil)
	g.updateAll(tx, origin)
}

func (g *Gateway) updateAll(tx *state.Txn, origin Origin) {
	for _, id := range deviceIDs(tx, func(*Device) bool { return true }) {
		g.Update(tx, Edit(FindDevice(tx, id)), origin)
	}
}

// sweepSiteMaintenance ends one whose time is up, or has a sweep happen then.
func (g *Gateway) sweepSiteMaintenance(tx *state.Txn) {
	m := SiteMaintenance(tx)
	if m == nil {
		return
	}
	ends := g.siteMaintenance.ends
	if *m != g.siteMaintenance.SiteMaintenance {
		ends = maintenanceEnd(&event.Maintenance{Until: m.Until}, tx.Now)
	}
	if isReached(ends, tx.Now.Mono) {
		g.EndSiteMaintenance(tx, Origin{})
	} else {
		g.scheduleSweep(ends)
	}
}

// correctSiteMaintenance keeps the length of one that began under a wrong clock, once that clock has been set.
func (g *Gateway) correctSiteMaintenance(tx *state.Txn) {
	started := &g.siteMaintenance
	if m := SiteMaintenance(tx); m != nil && *m == started.SiteMaintenance {
		started.Until = tx.Now.WallAt(started.ends).UnixMilli()
		tx.SetCheckpoint(siteMaintenanceCheckpoint, encode(started.SiteMaintenance))
	}
}

// withSiteMaintenance gives a device its share of the site's maintenance, which may be nil.
func withSiteMaintenance(d event.Device, site *event.SiteMaintenance) event.Device {
	d.SiteMaintenance = site
	if site != nil && d.Maintenance == nil {
		d.Maintenance = &event.Maintenance{Reason: site.Reason, By: site.By, Until: site.Until, WholeSite: true}
	}
	return d
}

// ownMaintenance gives nil for a device that has none, or only the site's.
func ownMaintenance(d *event.Device) *event.Maintenance {
	if d.Maintenance == nil || d.Maintenance.WholeSite {
		return nil
	}
	return d.Maintenance
}

func sameSiteMaintenance(a, b *event.SiteMaintenance) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}
