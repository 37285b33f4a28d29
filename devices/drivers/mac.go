package drivers

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"siterelay/devices"
	"siterelay/devices/internal/neighbour"
	"siterelay/devices/internal/probe"
)

// guard ties a device's driver to its MAC.
func (t *Table) guard(d Device, home devices.Driver) (devices.Driver, error) {
	mac, err := net.ParseMAC(d.MAC)
	if err != nil {
		return nil, errors.New("mac must look like 00:26:ab:12:34:56")
	}
	protocol, target, err := t.parse(d.URL, d.Options)
	if err != nil {
		return nil, err
	}
	authority, _, _ := strings.Cut(target.Address, "/")
	if authority == "" || !strings.Contains(protocol.Usage, "://HOST") {
		return nil, fmt.Errorf("mac is only for a device on the network, and this %s device has no host", protocol.Scheme)
	}
	host, rest := strings.Trim(authority, "[]"), target.Address[len(authority):]
	if name, port, err := net.SplitHostPort(authority); err == nil {
		host, rest = name, ":"+port+rest
	}
	if host, err = probe.Host(host); err != nil {
		return nil, err
	}
	return &neighbour.Guard{MAC: mac.String(), Host: host, Home: home, Open: func(address netip.Addr) (devices.Driver, error) {
		moved := target
		moved.ConfiguredAddress = target.Address
		moved.Address = address.String() + rest
		if address.Is6() {
			moved.Address = "[" + address.String() + "]" + rest
		}
		return openDiscreet(protocol, moved)
	}}, nil
}
