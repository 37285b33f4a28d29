// Package usb tells whether a USB device is plugged in, from sysfs or from the Plug and Play manager of Windows.
// It never opens the device.
package usb

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/relay/lazy"
)

// Protocol is the usb:// driver.
func Protocol() devices.Protocol {
	return devices.Protocol{
		Scheme:   "usb",
		Usage:    "usb://VID:PID",
		Summary:  "Any USB device on this machine: plugged in or not, loose cable",
		Kind:     devices.Scanner,
		Interval: 2 * time.Second,
		Options: []devices.Option{
			{Name: "serial", Help: "serial number, to tell identical devices apart"},
			{Name: "port", Help: "the socket it is plugged into, such as 1-2.3, for a device with no serial number of its own"},
			{Name: "sysfs", Default: DefaultSysfs, Help: "where sysfs is mounted, on Linux", FileOnly: "it names a folder"},
		},
		Open: open,
	}
}

// DefaultSysfs stands for this machine's own devices, also on Windows.
const DefaultSysfs = "/sys"

const (
	flappingReplugs = 4
	flappingWindow  = 5 * time.Minute
)

var (
	idsPattern  = lazy.Regexp(`^(?:0x)?([0-9a-f]{4}):(?:0x)?([0-9a-f]{4})/?$`)
	portPattern = lazy.Regexp(`^\d+-\d+(\.\d+)*$`)
)

type watcher struct {
	sysfs string
	want  attached

	seen    bool
	plug    string // the last plug of the device; empty while it is absent
	replugs []time.Time
}

func open(target devices.Target) (devices.Driver, error) {
	ids := idsPattern.FindStringSubmatch(strings.ToLower(target.Address))
	if ids == nil {
		return nil, errors.New("the ids are four hexadecimal digits each, as lsusb and agent discover print them: usb://05e0:1200")
	}
	port := target.Options["port"]
	if port != "" && !portPattern.MatchString(port) {
		return nil, errors.New("option port must look like 1-2 or 1-2.3")
	}
	want := attached{vendor: ids[1], product: ids[2], serial: serialNumber(target.Options["serial"]), port: port}
	return &watcher{sysfs: target.Options["sysfs"], want: want}, nil
}

func (w *watcher) Probe(ctx context.Context) devices.Reading {
	if cancelled, ours := probe.OwnFailure(ctx, nil); ours {
		return cancelled
	}
	all, err := readDevices(w.sysfs, w.want.vendor)
	if err != nil {
		devices.Tracef(ctx, "%v", err)
		return devices.GatewayError("the list of USB devices cannot be read")
	}
	for _, d := range all {
		devices.Tracef(ctx, "port %s has %s:%s %q, serial %q", d.port, d.vendor, d.product, d.model, d.serial)
	}
	found, present := w.choose(all)
	if !present {
		w.plug = ""
		return probe.Fault(devices.Offline, devices.ReasonNotPresent, "Not plugged in.")
	}
	reading := devices.Reading{State: devices.Online}
	isPrinter := withInterfaces(w.sysfs, found).kind() == devices.Printer
	if isPrinter {
		reading.Detail = "Reachable only: it is plugged in, which shows nothing of its paper."
	}
	w.recordPlug(found.plug())
	if w.flapping() {
		reading = probe.Fault(devices.Degraded, "flapping", "It keeps reconnecting; check the cable.")
	}
	if found.problem != nil {
		reading = *found.problem
	}
	reading.ReachableOnly = isPrinter && reading.State != devices.Offline
	reading.Info = probe.Info(map[string]string{"maker": found.maker, "model": found.model, "serial": found.serial, "port": found.port})
	return reading
}

// choose stays with one of several identical devices, so that the others' replugs are not counted.
func (w *watcher) choose(all []attached) (attached, bool) {
	all = slices.DeleteFunc(all, func(d attached) bool { return !w.matches(d) })
	if len(all) == 0 {
		return attached{}, false
	}
	if hasNoProblem := func(d attached) bool { return d.problem == nil }; slices.ContainsFunc(all, hasNoProblem) {
		all = slices.DeleteFunc(all, func(d attached) bool { return !hasNoProblem(d) })
	}
	if i := slices.IndexFunc(all, func(d attached) bool { return d.plug() == w.plug }); i >= 0 {
		return all[i], true
	}
	return all[0], true
}

func (w *watcher) matches(d attached) bool {
	// A scanner's product id changes with its interface mode, so a serial number overrules it.
	if w.want.serial != "" && (d.serial != "" || w.want.port == "") {
		// Windows gives a space as an underscore.
		return strings.EqualFold(strings.ReplaceAll(d.serial, " ", "_"), strings.ReplaceAll(w.want.serial, " ", "_"))
	}
	return d.product == w.want.product && (w.want.port == "" || d.port == w.want.port)
}

// recordPlug keeps the times of the last flappingReplugs replugs.
func (w *watcher) recordPlug(plug string) {
	if w.seen && plug != w.plug {
		w.replugs = append(w.replugs[max(len(w.replugs)-flappingReplugs+1, 0):], time.Now())
	}
	w.seen = true
	w.plug = plug
}

func (w *watcher) flapping() bool {
	return len(w.replugs) == flappingReplugs && time.Since(w.replugs[0]) < flappingWindow
}
