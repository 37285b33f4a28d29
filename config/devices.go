package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/devices/drivers"
)

// checkDevices opens each device's driver, which contacts nothing, and fills in the defaults that the driver gives.
func (l *loader) checkDevices(c *Config) {
	table := drivers.NewTable()
	for i := range c.Devices {
		d := &c.Devices[i]
		at := l.entryAt["device"][i]
		d.File = at.doc.path
		d.indirectOptions = l.indirectOptions[at.key("options")]
		if !l.ownValue[at.key("find_by_mac")] {
			d.FindByMAC = l.defaultFindByMAC(c, at)
		}
		if i == c.Status.MaxDevices {
			l.fail(at, "there are %d devices, and status.max_devices is %d", len(c.Devices), c.Status.MaxDevices)
		}
		if drivers.IsPush(d.URL) {
			d.URL = "push:"
			l.checkPushed(d, at)
		} else if d.URL != "" {
			l.checkPolled(table, d, at)
		}
	}
	checkUnique(l, c.Devices, "device", "id", func(d Device) string { return d.ID })
}

func (l *loader) defaultFindByMAC(c *Config, device position) bool {
	if device.layer() == hubLayer && l.hubFindByMAC != nil {
		return *l.hubFindByMAC
	}
	return c.FindByMAC
}

func (l *loader) checkPushed(d *Device, at position) {
	if d.Interval != 0 {
		l.fail(at.key("interval"), "a push: device is never probed; silence says how long it may go without a report")
	}
	if d.Timeout != 0 {
		l.warn(at.key("timeout"), "is not used, since a push: device is never probed; silence says how long it may go without a report")
	}
	if len(d.Options) > 0 {
		l.fail(at.key("options"), "a push: device has no options")
	}
}

func (l *loader) checkPolled(table *drivers.Table, d *Device, at position) {
	if d.Silence != 0 {
		l.fail(at.key("silence"), "is only for a push: device; failures says when a probed one is offline")
	}
	if at.isRemote() && !l.checkRemoteDevice(d, at) {
		return
	}
	_, protocol, err := table.Polled(drivers.Device{URL: d.URL, Options: d.Options, MAC: d.MAC})
	d.Kind = cmp.Or(d.Kind, protocol.Kind)
	d.Interval = cmp.Or(d.Interval, protocol.Interval)
	if err == nil {
		return
	}
	if protocol.Scheme == "" {
		l.fail(at.key("url"), "%s", unknownDriverMessage(d.URL, err))
		return
	}
	// The driver's own error is reported only if no more exact one explains it.
	options := at.key("options")
	l.checkOptionNames(protocol, d.Options, options)
	if !l.failed[options] {
		l.fail(positionOfDriverError(table, protocol, d, err, at), "%v", err)
	}
}

func unknownDriverMessage(url string, err error) string {
	schemes := []string{"push"}
	for _, protocol := range drivers.All() {
		schemes = append(schemes, protocol.Scheme)
	}
	scheme, _, _ := strings.Cut(url, ":")
	if guess := suggest(scheme, schemes); guess != "" && guess != scheme {
		return fmt.Sprintf("unknown driver %q; did you mean %q?", scheme, guess)
	}
	return err.Error()
}

func (l *loader) checkOptionNames(protocol devices.Protocol, given map[string]string, at position) {
	var known []string
	for _, option := range protocol.Options {
		known = append(known, option.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			l.failUnknown(at.key(name), "unknown option of "+protocol.Scheme, name, known)
			l.suppress(at)
		}
	}
}

// positionOfDriverError picks the key that a driver's error is about.
func positionOfDriverError(table *drivers.Table, protocol devices.Protocol, d *Device, err error, at position) position {
	if _, _, errWithoutMAC := table.Open(d.URL, d.Options); errWithoutMAC == nil {
		return at.key("mac")
	}
	for _, name := range slices.Sorted(maps.Keys(d.Options)) {
		if strings.Contains(err.Error(), name) {
			return at.key("options").key(name)
		}
	}
	// A form has a field for an option that is missing. A file has no line for it.
	for _, option := range protocol.Options {
		if at.isRemote() && strings.Contains(err.Error(), "option "+option.Name) {
			return at.key("options").key(option.Name)
		}
	}
	return at.key("url")
}

// checkParents finds each depends_on that names no device, and each circle once.
func (l *loader) checkParents(c *Config) {
	list := c.Devices
	ids := make([]string, len(list))
	indexOf := make(map[string]int, len(list))
	for i, d := range list {
		ids[i] = d.ID
		indexOf[d.ID] = i
	}
	// Each device is visited once. A walk that meets its own trail has found a circle.
	visited := make([]bool, len(list))
	for start := range list {
		var trail []string
		for i := start; !visited[i] && list[i].DependsOn != ""; {
			visited[i] = true
			trail = append(trail, list[i].ID)
			parentID := list[i].DependsOn
			at := l.entryAt["device"][i].key("depends_on")
			parent, known := indexOf[parentID]
			if !known {
				l.missingParent(c, at, parentID, ids)
				list[i].DependsOn = ""
				break
			}
			if visited[parent] && slices.Contains(trail, parentID) {
				l.breakCircle(c, at, trail[slices.Index(trail, parentID):], indexOf)
			}
			i = parent
		}
	}
}

// missingParent only warns where one layer's loss of a device would otherwise stop the gateway over another layer's.
func (l *loader) missingParent(c *Config, at position, parentID string, ids []string) {
	message := fmt.Sprintf("no device has the id %.70q", parentID)
	mayBeTheHubs := c.Uplink.Manage || len(c.hub.files) > 0 || c.hub.unusable != nil
	switch {
	case l.isPartial:
	case at.layer() == hubLayer && c.hub.isNew:
		l.failUnknown(at, message, parentID, ids)
	case at.layer() == hubLayer:
		l.failHub(c, at, "%s, so this is not used", message)
	case at.isRemote() || mayBeTheHubs || c.managed.unread != nil:
		l.warn(at, "%s, so this is not used", message)
	default:
		l.failUnknown(at, message, parentID, ids)
	}
}

// breakCircle reports a circle at one of the hub's devices if it has one, since that can give way. Otherwise it is at last.
func (l *loader) breakCircle(c *Config, last position, circle []string, indexOf map[string]int) {
	message := "these depend on each other in a circle: " + strings.Join(circle, " > ") + " > " + circle[0]
	for _, id := range circle {
		at := l.entryAt["device"][indexOf[id]].key("depends_on")
		switch {
		case at.layer() == hubLayer:
			l.failHub(c, at, "%s", message)
		case at.isRemote() && c.hub.unusable != nil: // The hub's device of that id has hidden the circle so far.
			l.warn(at, "%s", message)
		default:
			continue
		}
		c.Devices[indexOf[id]].DependsOn = ""
		return
	}
	l.fail(last, "%s", message)
}
