// Package neighbour ties a driver to one hardware address, by the kernel's neighbour table.
// Without it, DHCP can swap two printers' addresses, and the wrong one shows as green.
package neighbour

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/relay/retry"
)

// table maps an address to its MAC.
type table map[netip.Addr]string

// halter is a driver that can stop contacting its device for good, as ZVT's does.
type halter interface{ Halted() bool }

// Guard is a driver that speaks only to the device with its MAC, wherever that is.
type Guard struct {
	// MAC is in lower case, with colons.
	MAC  string
	Host string
	// Driver is the driver for Host, and OpenAt makes one for another address.
	Driver devices.Driver
	OpenAt func(netip.Addr) (devices.Driver, error)

	lastAddress  netip.Addr
	lastAnswered bool
	// current is the driver that was last used, and moved the one for movedTo.
	current devices.Driver
	moved   devices.Driver // kept between probes, since a driver has state
	movedTo netip.Addr
}

// Probe implements devices.Driver.
func (g *Guard) Probe(ctx context.Context) devices.Reading {
	// A driver that has stopped for safety answers by itself, and is not replaced by one for a new address.
	if driver, ok := devices.As[halter](g); ok && driver.Halted() {
		return g.Unwrap().Probe(ctx)
	}
	configured, err := probe.Resolve(ctx, g.Host)
	if err != nil {
		return probe.Unreachable(ctx, err)
	}
	before, err := g.refreshTable(ctx, configured)
	if err != nil {
		return devices.GatewayError("the neighbour table cannot be read: " + err.Error())
	}
	address := g.chooseAddress(before, configured)
	// Another device is sent nothing, since it might print the query.
	if g.hasOtherMAC(before, address) {
		return wrongDevice(address, before)
	}
	g.current, err = g.driverFor(address, configured)
	if err != nil {
		return devices.GatewayError(err.Error())
	}
	reading := g.current.Probe(ctx)
	if slices.Contains(reading.Reasons, devices.ReasonGatewayError) {
		return reading
	}
	g.lastAddress = address
	g.lastAnswered = !slices.Contains(reading.Reasons, devices.ReasonUnreachable)
	// The address may have changed hands during the probe.
	after, err := readTable(configured.Zone())
	switch {
	case err != nil:
		return devices.GatewayError("the neighbour table cannot be read: " + err.Error())
	case g.hasOtherMAC(after, address):
		return wrongDevice(address, after)
	case !g.lastAnswered && g.hasOtherMAC(after, configured):
		return wrongDevice(configured, after)
	case g.lastAnswered && address != configured:
		reading.Detail = strings.TrimSpace(fmt.Sprintf("%s Moved to %s.", reading.Detail, address))
	case g.lastAnswered && after[address] == "" && !onLink(address):
		reading.Detail = strings.TrimSpace(reading.Detail + " Its MAC is not checked, since it is not on this network.")
	}
	return reading
}

// Unwrap gives the driver that was last used, or else the one for Host.
func (g *Guard) Unwrap() devices.Driver { return cmp.Or(g.current, g.Driver) }

func (g *Guard) hasOtherMAC(known table, address netip.Addr) bool {
	return known[address] != "" && known[address] != g.MAC
}

// chooseAddress stays where the device last answered, and otherwise tries in turn each address that has its MAC.
func (g *Guard) chooseAddress(known table, configured netip.Addr) netip.Addr {
	var candidates []netip.Addr
	for address, mac := range known {
		usable := address.Is4() == configured.Is4() && !address.IsLinkLocalUnicast()
		if mac == g.MAC && (usable || address == configured) {
			candidates = append(candidates, address)
		}
	}
	slices.SortFunc(candidates, netip.Addr.Compare)
	last := slices.Index(candidates, g.lastAddress)
	switch {
	case len(candidates) == 0:
		return configured
	case last >= 0 && !g.lastAnswered:
		return candidates[(last+1)%len(candidates)]
	case last >= 0:
		return g.lastAddress
	case known[configured] == g.MAC:
		return configured
	}
	return candidates[0]
}

func (g *Guard) driverFor(address, configured netip.Addr) (devices.Driver, error) {
	if address == configured {
		return g.Driver, nil
	}
	if address != g.movedTo {
		driver, err := g.OpenAt(address)
		if err != nil {
			return nil, err
		}
		g.moved = driver
		g.movedTo = address
	}
	return g.moved, nil
}

// refreshTable makes the kernel find out who has the address, or check its old entry, with an empty datagram to the discard port.
func (g *Guard) refreshTable(ctx context.Context, configured netip.Addr) (table, error) {
	known, err := readTable(configured.Zone())
	if err != nil || known[configured] == g.MAC || !onLink(configured) {
		return known, err
	}
	if conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(configured, 9))); err == nil {
		_, _ = conn.Write(nil)
		_ = conn.Close()
	}
	for wait := time.Millisecond; wait < 200*time.Millisecond && err == nil && known[configured] == ""; wait *= 4 {
		retry.Sleep(ctx, wait)
		known, err = readTable(configured.Zone())
	}
	return known, err
}

// onLink reports whether an address is in one of this machine's subnets. Beyond a router, no MAC can be seen.
func onLink(address netip.Addr) bool {
	own, _ := net.InterfaceAddrs()
	return !address.IsLoopback() && slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.Contains(address.AsSlice())
	})
}

func wrongDevice(address netip.Addr, known table) devices.Reading {
	return probe.Fault(devices.Unknown, "wrong_device", fmt.Sprintf("Another device, %s, has the address %s.", known[address], address))
}
