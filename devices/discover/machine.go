package discover

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/devices/internal/protocols/usb"
)

// machine identifies this till, so that its USB devices get other ids than those of a till with the same port numbers.
type machine struct {
	name string
	// There are several identifiers, since tills made from one disk image share a host name and a machine id.
	identifiers []string
}

var notInID = regexp.MustCompile(`[^a-z0-9]+`)

func thisMachine(sysfs string) machine {
	hostname, _ := os.Hostname()
	here := describeMachine(hostname, "/etc/machine-id", sysfs)
	// A sysfs in another place may be another machine's.
	mounted, _ := filepath.Abs(sysfs)
	here.identifiers = append(here.identifiers, mounted)
	return here
}

func describeMachine(hostname, machineIDFile, sysfs string) machine {
	label, _, _ := strings.Cut(strings.ToLower(hostname), ".")
	name := notInID.ReplaceAllString(label, "-")
	return machine{name: name[:min(len(name), 24)], identifiers: append(builtInMACs(sysfs), hostname, readLine(machineIDFile))}
}

// builtInMACs leaves out virtual cards and random addresses, which change.
func builtInMACs(sysfs string) (macs []string) {
	const permanent = "0"
	hardware, _ := filepath.Glob(filepath.Join(sysfs, "class/net/*/device"))
	for _, path := range hardware {
		if card := filepath.Dir(path); readLine(filepath.Join(card, "addr_assign_type")) == permanent {
			macs = append(macs, readLine(filepath.Join(card, "address")))
		}
	}
	slices.Sort(macs)
	return macs
}

// readLine is empty for a file that this machine lacks.
func readLine(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

// usbID starts with the host name, so that a token can be limited to one till's devices.
func (m machine) usbID(kind devices.Kind, d usb.Device) string {
	const longestWords = 55
	words := strings.TrimLeft(fmt.Sprintf("%s-%s-usb-%s", m.name, kind, d.Port), "-")
	sum := sha256.Sum256(fmt.Appendf(nil, "siterelay %q %q %q", m.identifiers, d.Port, d.Serial))
	return fmt.Sprintf("%.*s-%x", longestWords, words, sum[:4])
}
