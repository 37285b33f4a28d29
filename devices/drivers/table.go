// Package drivers is the table of drivers, and turns a device's URL and options into one of them.
package drivers

import (
	"strings"

	"siterelay/devices"
	"siterelay/devices/tcp"
)

// All lists every protocol: printers, terminals, scanners, then the rest.
func All() []devices.Protocol {
	return []devices.Protocol{
		tcp.Protocol(),
	}
}

// Lookup finds a protocol by its URL scheme, in any letter case.
func Lookup(scheme string) (devices.Protocol, bool) {
	for _, protocol := range All() {
		if strings.EqualFold(protocol.Scheme, scheme) {
			return protocol, true
		}
	}
	return devices.Protocol{}, false
}
