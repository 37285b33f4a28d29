// Package drivers is the table of drivers, and turns a device's URL and options into one of them.
package drivers

import (
	"strings"

	"siterelay/devices"
	"siterelay/devices/adyen"
	"siterelay/devices/epos"
	"siterelay/devices/escl"
	"siterelay/devices/escpos"
	"siterelay/devices/honeywell"
	"siterelay/devices/ipp"
	"siterelay/devices/ping"
	"siterelay/devices/snmp"
	"siterelay/devices/square"
	"siterelay/devices/ssi"
	"siterelay/devices/star"
	"siterelay/devices/stripe"
	"siterelay/devices/sumup"
	"siterelay/devices/tcp"
	"siterelay/devices/tspl"
	"siterelay/devices/usb"
	"siterelay/devices/zpl"
	"siterelay/devices/zvt"
)

// All lists every protocol: printers, terminals, scanners, then the rest.
func All() []devices.Protocol {
	return []devices.Protocol{
		escpos.Protocol(),
		zpl.Protocol(),
		star.Protocol(),
		tspl.Protocol(),
		epos.Protocol(),
		ipp.Protocol(),
		ipp.SecureProtocol(),
		snmp.Protocol(),
		zvt.Protocol(),
		adyen.Protocol(),
		stripe.Protocol(),
		square.Protocol(),
		sumup.Protocol(),
		usb.Protocol(),
		ssi.Protocol(),
		honeywell.Protocol(),
		escl.Protocol(),
		ping.Protocol(),
		tcp.Protocol(),
	}
}

// Table is one set of protocols. The drivers opened from it share what their protocol shares, such as one
// cloud account's requests, so a process keeps a single Table across reloads.
type Table struct {
	// DataDir, if set before the first Open, is where drivers keep what must outlast a restart.
	DataDir string

	protocols []devices.Protocol
}

// NewTable returns a table of every protocol.
func NewTable() *Table { return &Table{protocols: All()} }

// Lookup finds a protocol by its URL scheme, in any letter case.
func Lookup(scheme string) (devices.Protocol, bool) { return NewTable().lookup(scheme) }

func (t *Table) lookup(scheme string) (devices.Protocol, bool) {
	for _, protocol := range t.protocols {
		if strings.EqualFold(protocol.Scheme, scheme) {
			return protocol, true
		}
	}
	return devices.Protocol{}, false
}
