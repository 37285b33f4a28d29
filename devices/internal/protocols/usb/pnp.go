package usb

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/relay/lazy"
)

// node is what Windows has for a USB device, and for each interface of a composite one.
type node struct {
	// id is the device instance id, such as USB\VID_05E0&PID_1200\5&2F1C&0&3. parent is the one above it.
	id, parent string
	// product is the device's own name for itself. name and maker are from its driver.
	product, name, maker string
	compatibleIDs        []string
	// locationPath is like PCIROOT(0)#PCI(1400)#USBROOT(0)#USB(2), and location like Port_#0002.Hub_#0001.
	locationPath, location string
	// service is the name of its driver.
	service string
	arrival string
	// problem is the code that Device Manager shows, or 0.
	problem uint32
}

var (
	nodeID = lazy.Regexp(`(?i)^USB\\VID_([0-9A-F]{4})&PID_([0-9A-F]{4})(&[^\\]*)?\\(.*)$`)
	// madeUpID is what Windows gives a device with no serial number, or with one that another device has.
	madeUpID   = lazy.Regexp(`(?i)^[0-9A-F]+&[0-9A-F]+&`)
	pathPort   = lazy.Regexp(`#USB\((\d+)\)`)
	hubAndPort = lazy.Regexp(`^Port_#0*(\d+)\.Hub_#0*(\d+)$`)
	comInName  = lazy.Regexp(`\((COM\d+)\)$`)
)

// The CM_PROB_ codes that are told apart.
const (
	problemNotConfigured    = 1
	problemBeingRemoved     = 21
	problemDisabled         = 22
	problemNotThere         = 24
	problemNoDriver         = 28
	problemFirmwareDisabled = 29
	problemPhantom          = 45
)

// fromNodes gives one device for a composite device and its interfaces, in order of port.
func fromNodes(nodes []node) (found []attached) {
	for _, n := range nodes {
		id := nodeID.FindStringSubmatch(n.id)
		if id == nil || id[3] != "" || n.isGone() {
			continue
		}
		interfaces := slices.DeleteFunc(slices.Clone(nodes), func(child node) bool {
			return !strings.EqualFold(child.parent, n.id) || !strings.Contains(strings.ToUpper(child.id), "&MI_")
		})
		d := n.describe(interfaces)
		d.vendor = strings.ToLower(id[1])
		d.product = strings.ToLower(id[2])
		if !madeUpID.MatchString(id[4]) {
			d.serial = serialNumber(id[4])
		}
		found = append(found, d)
	}
	slices.SortStableFunc(found, func(a, b attached) int { return strings.Compare(a.port, b.port) })
	return found
}

func (n node) isGone() bool {
	return n.problem == problemBeingRemoved || n.problem == problemNotThere || n.problem == problemPhantom
}

func (n node) describe(interfaces []node) attached {
	d := attached{
		port:    n.port(),
		number:  n.id + " " + n.arrival,
		model:   cmp.Or(n.product, n.name),
		problem: n.fault(interfaces),
		hub:     n.hasClass("09") || strings.Contains(strings.ToLower(n.service), "hub"),
	}
	// Windows's own drivers give "Microsoft", or words such as "(Standard system devices)".
	if !strings.HasPrefix(n.maker, "(") && n.maker != "Microsoft" && !n.hasClass("07") {
		d.maker = n.maker
	}
	for _, part := range append(interfaces, n) {
		d.printer = d.printer || part.hasClass("07")
		if match := comInName.FindStringSubmatch(part.name); match != nil {
			d.serialPorts = append(d.serialPorts, match[1])
		}
	}
	return d
}

func (n node) hasClass(class string) bool {
	return slices.ContainsFunc(n.compatibleIDs, func(id string) bool { return strings.EqualFold(id, `USB\Class_`+class) })
}

// port has the form that Linux gives it. Windows does not number its buses, so the number is made from the controller's
// place in the machine, which a restart does not change. Hubs' numbers can change, so they come second.
func (n node) port() string {
	if steps := pathPort.FindAllStringSubmatch(n.locationPath, -1); steps != nil {
		controller, _, _ := strings.Cut(n.locationPath, "#USB(")
		var sockets []string
		for _, step := range steps {
			sockets = append(sockets, step[1])
		}
		return fmt.Sprintf("%d-%s", crc32.ChecksumIEEE([]byte(controller))%10000, strings.Join(sockets, "."))
	}
	if match := hubAndPort.FindStringSubmatch(n.location); match != nil {
		return match[2] + "-" + match[1]
	}
	return ""
}

// fault overlooks an interface with no driver beside one that works, since many devices have one that nobody needs.
func (n node) fault(interfaces []node) *devices.Reading {
	if n.problem != 0 {
		return new(probe.Fault(devices.Offline, "out_of_order", "It is plugged in, but "+problemWords(n.problem)))
	}
	if len(interfaces) > 0 && !slices.ContainsFunc(interfaces, func(part node) bool { return part.problem == 0 }) {
		return interfaces[0].fault(nil)
	}
	for _, part := range interfaces {
		if part.problem != 0 && part.problem != problemNoDriver && part.problem != problemNotConfigured {
			return new(probe.Fault(devices.Degraded, "hardware_error", "One of its functions does not work: "+problemWords(part.problem)))
		}
	}
	return nil
}

func problemWords(code uint32) string {
	words := "Windows cannot use it"
	switch code {
	case problemDisabled, problemFirmwareDisabled:
		words = "it is disabled"
	case problemNoDriver, problemNotConfigured:
		words = "it has no driver"
	}
	return fmt.Sprintf("%s (code %d in Device Manager).", words, code)
}
