package usb

import (
	"strings"

	"siterelay/devices"
	"siterelay/relay/lazy"
)

// attached is a device as the system describes it.
type attached struct {
	port, vendor, product, serial, maker, model string
	// number is new at every replug, also one too quick for a poll to see.
	number string
	// problem is set if the system cannot use the device.
	problem *devices.Reading

	hub, printer bool
	serialPorts  []string
}

// plug names one plugging-in of a device.
func (d attached) plug() string { return d.port + "/" + d.number }

// readDevices lists one vendor's devices, or all if vendor is "".
func readDevices(sysfs, vendor string) ([]attached, error) {
	if !usesPlugAndPlay(sysfs) {
		return readSysfs(sysfs, vendor)
	}
	nodes, err := readNodes(vendor)
	return fromNodes(nodes), err
}

// withInterfaces adds what sysfs keeps in other folders, and is not worth reading for every device at every probe.
func withInterfaces(sysfs string, d attached) attached {
	if !usesPlugAndPlay(sysfs) {
		addSysfsInterfaces(sysfs, &d)
	}
	return d
}

func usesPlugAndPlay(sysfs string) bool { return hasPlugAndPlay && sysfs == DefaultSysfs }

// symbolSerial is Symbol's "S/N:… Rev:…". Windows gives it in capitals, and with an underscore for the space.
var symbolSerial = lazy.Regexp(`(?is)^S/N:[\s_]*(.*?)[\s_]*(?:Rev:.*)?$`)

// serialNumber drops the firmware revision, which changes at an update.
func serialNumber(text string) string {
	text = strings.TrimSpace(text)
	if match := symbolSerial.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return text
}
