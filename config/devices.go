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

func (l *loader) checkDevices(c *Config) {
	table := drivers.NewTable()
	for i := range c.Devices {
		d, at := &c.Devices[i], l.entries["device"][i]
		d.File, d.fetched = at.doc.path, l.fetched[at.key("options")]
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
	unique(l, c.Devices, "device", "id", func(d Device) string { return d.ID })
}

func (l *loader) checkPushed(d *Device, at place) {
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

func (l *loader) checkPolled(table *drivers.Table, d *Device, at place) {
	if d.Silence != 0 {
		l.fail(at.key("silence"), "is only for a push: device; failures says when a probed one is offline")
	}
	_, protocol, err := table.Polled(drivers.Device{URL: d.URL, Options: d.Options, MAC: d.MAC})
	d.Kind = cmp.Or(d.Kind, protocol.Kind)
	d.Interval = cmp.Or(d.Interval, protocol.Interval)
	if err == nil {
		return
	}
	if protocol.Scheme == "" {
		l.fail(at.key("url"), "%s", withLikelyDriver(d.URL, err))
	} else if l.knownOptions(protocol, d.Options, at.key("options")) && !l.failed[at.key("options")] {
		l.fail(blame(table, d, err, at), "%v", err)
	}
}

func withLikelyDriver(url string, err error) string {
	schemes := []string{"push"}
	for _, protocol := range drivers.All() {
		schemes = append(schemes, protocol.Scheme)
	}
	scheme, _, _ := strings.Cut(url, ":")
	if guess := likely(scheme, schemes); guess != "" && guess != scheme {
		return fmt.Sprintf("unknown driver %q; did you mean %q?", scheme, guess)
	}
	return err.Error()
}

func (l *loader) knownOptions(protocol devices.Protocol, given map[string]string, at place) bool {
	var known []string
	for _, option := range protocol.Options {
		known = append(known, option.Name)
	}
	ok := true
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			l.failUnknown(at.key(name), "unknown option of "+protocol.Scheme, name, known)
			ok = false
		}
	}
	return ok
}

// blame picks the key that a driver's complaint is about.
func blame(table *drivers.Table, d *Device, err error, at place) place {
	if _, _, withoutMAC := table.Open(d.URL, d.Options); withoutMAC == nil {
		return at.key("mac")
	}
	for _, name := range slices.Sorted(maps.Keys(d.Options)) {
		if strings.Contains(err.Error(), name) {
			return at.key("options").key(name)
		}
	}
	return at.key("url")
}

// checkParents finds each depends_on that names no device, and each circle once.
func (l *loader) checkParents(list []Device) {
	ids := make([]string, len(list))
	position := make(map[string]int, len(list))
	for i, d := range list {
		ids[i], position[d.ID] = d.ID, i
	}
	visitedFrom := make([]int, len(list))
	for start := range list {
		var trail []string
		for i, known := start, true; known && visitedFrom[i] == 0 && list[i].DependsOn != ""; {
			d, at := list[i], l.entries["device"][i].key("depends_on")
			visitedFrom[i], trail = start+1, append(trail, d.ID)
			if i, known = position[d.DependsOn]; !known {
				l.failUnknown(at, fmt.Sprintf("no device has the id %.70q", d.DependsOn), d.DependsOn, ids)
			} else if visitedFrom[i] == start+1 {
				circle := append(trail[slices.Index(trail, d.DependsOn):], d.DependsOn)
				l.fail(at, "these depend on each other in a circle: %s", strings.Join(circle, " > "))
			}
		}
	}
}

// ResolveOptions reads each KEY_file and KEY_env among a driver's options, as a config file does.
func ResolveOptions(given map[string]string) (map[string]string, error) {
	table := map[string]any{}
	for name, value := range given {
		table[name] = value
	}
	l, _ := newLoader(Sources{})
	resolved := l.readOptions(table, place{source: "option"})
	return resolved, l.err()
}
