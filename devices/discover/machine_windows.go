package discover

import (
	"errors"
	"net"
	"slices"
	"strings"

	"golang.org/x/sys/windows/registry"

	"siterelay/relay/lazy"
)

func machineIdentifiers(hostname, _ string) []string {
	installation := readRegistry(`SOFTWARE\Microsoft\Cryptography`, "MachineGuid")
	mainboard := readRegistry(`SYSTEM\HardwareConfig`, "LastConfig")
	return append(builtInMACs(), hostname, installation, mainboard)
}

// readRegistry is empty for a value that this machine lacks.
func readRegistry(path, name string) string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	value, _, _ := key.GetStringValue(name)
	return value
}

// builtInMACs leaves out made-up addresses and Hyper-V's, which change.
func builtInMACs() (macs []string) {
	const locallyAdministered, hyperV = 0x02, "00:15:5d"
	cards, _ := net.Interfaces()
	for _, card := range cards {
		mac := card.HardwareAddr
		if len(mac) == 6 && mac[0]&locallyAdministered == 0 && !strings.HasPrefix(mac.String(), hyperV) {
			macs = append(macs, mac.String())
		}
	}
	slices.Sort(macs)
	return macs
}

// listSerialPorts opens none: the list is in the registry.
func listSerialPorts(string) (ports []serialPort, err error) {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `HARDWARE\DEVICEMAP\SERIALCOMM`, registry.QUERY_VALUE)
	if errors.Is(err, registry.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer key.Close()
	drivers, err := key.ReadValueNames(0)
	for _, driver := range drivers {
		// A port may be pulled out meanwhile. One with another kind of name, such as CNCA0, has no URL.
		name, _, _ := key.GetStringValue(driver)
		if port := (serialPort{name: name, path: "/" + name}); comName.MatchString(name) && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports, err
}

var comName = lazy.Regexp(`(?i)^COM\d+$`)
