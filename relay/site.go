package relay

import (
	"cmp"
	"context"
	"slices"
	"time"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/card"
)

// Configure replaces the Site. If it fails, the Site still takes effect once the store can be written.
func (r *Relay) Configure(ctx context.Context, site Site) error {
	r.pending.setSite(site)
	return r.do(ctx, 1, func(t *txn) {
		// The round may have begun before the Site was set.
		if site := r.pending.takeSite(); site != nil {
			t.configure(*site)
		}
	})
}

type siteIndex struct {
	Site
	devices  map[string]Device
	children map[string][]string
}

func (t *txn) configure(site Site) {
	if hours := site.Hours; hours != nil {
		site.ClosedSpans, site.GroupsWithHours = hours.ClosedSpans, hours.Groups()
		site.Closed = func(group string, at time.Time) bool { return len(hours.ClosedSpans(group, at, at.Add(1))) > 0 }
	}
	old := t.r.writer.site.devices
	index := siteIndex{Site: site, devices: make(map[string]Device, len(site.Devices)), children: map[string][]string{}}
	for _, d := range site.Devices {
		index.devices[d.ID] = d
		if d.DependsOn != "" {
			index.children[d.DependsOn] = append(index.children[d.DependsOn], d.ID)
		}
	}
	t.r.writer.site = index
	t.r.writer.nextSweep, t.r.writer.nextHours, t.configured = 0, 0, true
	before := t.deviceIDs(func(e *entity) bool { return e.private.Configured })
	gone := slices.DeleteFunc(slices.Clone(before), func(id string) bool { return index.devices[id].ID != "" })
	t.removeDeparted(gone)
	t.warnOfDeparted(gone, len(before))
	for _, configured := range site.Devices {
		before, existed := old[configured.ID], t.device(configured.ID) != nil
		if before.Silence != configured.Silence || before.Polled != configured.Polled {
			t.r.contacts.restartSilence(configured.ID, t.now)
		}
		t.register(configured)
		if existed {
			t.reconfirm(before, configured)
		}
	}
}

// reconfirm keeps the unconfirmed set in line with a change in how a device is monitored.
func (t *txn) reconfirm(before, after Device) {
	neverHeard := t.r.contacts.get(after.ID).seen == 0
	switch {
	case !t.isMonitored(t.device(after.ID)):
		t.confirm(after.ID)
	case after.Polled && (!before.Polled || before.Address != after.Address), before.Silence == 0 && after.Silence > 0 && neverHeard:
		t.markUnconfirmed(after.ID)
	}
}

func (t *txn) register(configured Device) {
	d, before := t.draft(configured.ID), cmp.Or(t.device(configured.ID), &entity{}).private
	if before.Named {
		d.Name = ""
	}
	if before.Grouped {
		d.Group = ""
	}
	d.describe(configured.Name, configured.Group, configured.Kind)
	if before.Polled && !configured.Polled {
		d.read(devices.Reading{State: devices.Unknown})
	}
	t.update(d, cause{})
	after := before
	after.Configured, after.Polled, after.Named, after.Grouped = true, configured.Polled, configured.Name != "", configured.Group != ""
	if !after.equal(before) {
		t.setPrivate(event.DevicePrefix+configured.ID, after)
	}
}

// describe sets what is given, and keeps the rest.
func (d *draft) describe(name, group string, kind devices.Kind) {
	d.Name, d.Group, d.Kind = cmp.Or(card.Mask(name), d.Name), cmp.Or(card.Mask(group), d.Group), cmp.Or(kind, d.Kind)
}

// deviceIDs lists the devices that match, sorted so that events come in a stable order.
func (t *txn) deviceIDs(match func(*entity) bool) []string {
	var ids []string
	visit := func(e *entity) {
		if e.device != nil && match(e) {
			ids = append(ids, e.device.ID)
		}
	}
	for name, e := range t.r.entities {
		if t.entities[name] == nil {
			visit(e)
		}
	}
	for _, e := range t.entities {
		visit(e)
	}
	slices.Sort(ids)
	return ids
}
