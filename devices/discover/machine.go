package discover

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"

	"siterelay/devices"
	"siterelay/devices/internal/protocols/usb"
	"siterelay/relay/lazy"
)

// machine identifies this till, so that its devices get other ids than those of a till with the same port numbers.
type machine struct {
	name string
	// There are several identifiers, since tills made from one disk image share a host name and a machine id.
	identifiers []string
}

var notInID = lazy.Regexp(`[^a-z0-9]+`)

func thisMachine(sysfs string) machine {
	hostname, _ := os.Hostname()
	return newMachine(hostname, machineIdentifiers(hostname, sysfs))
}

func newMachine(hostname string, identifiers []string) machine {
	label, _, _ := strings.Cut(strings.ToLower(hostname), ".")
	name := notInID.ReplaceAllString(label, "-")
	return machine{name: name[:min(len(name), 24)], identifiers: identifiers}
}

// id starts with the host name, so that a token can be limited to one till's devices. label is for people, and keys
// tell the device from the others on this machine.
func (m machine) id(kind devices.Kind, label string, keys ...string) string {
	const longestWords = 55
	words := strings.Trim(fmt.Sprintf("%s-%s-%s", m.name, kind, label), "-")
	sum := sha256.New()
	fmt.Fprintf(sum, "siterelay %q", m.identifiers)
	for _, key := range keys {
		fmt.Fprintf(sum, " %q", key)
	}
	return fmt.Sprintf("%.*s-%x", longestWords, words, sum.Sum(nil)[:4])
}

// namedID is the id of a queue or a serial port.
func (m machine) namedID(kind devices.Kind, name string) string {
	name = strings.ToLower(name)
	return m.id(kind, strings.Trim(notInID.ReplaceAllString(name, "-"), "-"), name)
}

func (m machine) usbID(d usb.Device) string {
	if d.Port == "" {
		return m.id(d.Kind, "usb", d.Vendor, d.Product, d.Serial)
	}
	return m.id(d.Kind, "usb-"+d.Port, d.Port, d.Serial)
}
