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
)

// table maps an address to its MAC.
type table map[netip.Addr]string

// Guard is a driver that speaks only to the device with its MAC, wherever that is.
type Guard struct {
	// MAC is in lower case, with colons.
	MAC  string
	Host string
	// Home is the driver for Host, and Open makes one for another address.
	Home devices.Driver
	Open func(netip.Addr) (devices.Driver, error)

	last     netip.Addr
	answered bool
	current  devices.Driver
	away     devices.Driver // for awayAt; kept, since a driver remembers things
	awayAt   netip.Addr
}

// Probe implements devices.Driver.
func (g *Guard) Probe(ctx context.Context) devices.Reading {
	// A driver that has stopped for safety answers by itself, and is not replaced by one for a new address.
	if driver, ok := devices.As[interface{ Halted() bool }](g); ok && driver.Halted() {
		return g.Unwrap().Probe(ctx)
	}
	home, err := probe.Resolve(ctx, g.Host)
	if err != nil {
		return probe.Unreachable(ctx, err)
	}
	before, err := g.lookUp(ctx, home)
	if err != nil {
		return devices.GatewayError("the neighbour table cannot be read: " + err.Error())
	}
	address := g.choose(before, home)
	// A stranger is sent nothing: it might print the query.
	if g.stranger(before, address) {
		return wrongDevice(address, before)
	}
	if g.current, err = g.driver(address, home); err != nil {
		return devices.GatewayError(err.Error())
	}
	reading := g.current.Probe(ctx)
	if slices.Contains(reading.Reasons, devices.ReasonGatewayError) {
		return reading
	}
	g.last, g.answered = address, !slices.Contains(reading.Reasons, devices.ReasonUnreachable)
	after, err := readTable(home.Zone())
	switch {
	case err != nil:
		return devices.GatewayError("the neighbour table cannot be read: " + err.Error())
	case g.stranger(after, address):
		return wrongDevice(address, after)
	case !g.answered && g.stranger(after, home):
		return wrongDevice(home, after)
	case g.answered && address != home:
		reading.Detail = strings.TrimSpace(fmt.Sprintf("%s Moved to %s.", reading.Detail, address))
	case g.answered && after[address] == "" && !onLink(address):
		reading.Detail = strings.TrimSpace(reading.Detail + " Its MAC is not checked, since it is not on this network.")
	}
	return reading
}

// Unwrap gives the driver that was last used, or else the one for Host.
func (g *Guard) Unwrap() devices.Driver { return cmp.Or(g.current, g.Home) }

func (g *Guard) stranger(known table, address netip.Addr) bool {
	return known[address] != "" && known[address] != g.MAC
}

// choose stays where the device last answered, and otherwise tries in turn each address that has its MAC.
func (g *Guard) choose(known table, home netip.Addr) netip.Addr {
	var places []netip.Addr
	for address, mac := range known {
		if mac == g.MAC && address.Is4() == home.Is4() && (address == home || !address.IsLinkLocalUnicast()) {
			places = append(places, address)
		}
	}
	slices.SortFunc(places, netip.Addr.Compare)
	switch last := slices.Index(places, g.last); {
	case len(places) == 0:
		return home
	case last >= 0 && !g.answered:
		return places[(last+1)%len(places)]
	case last >= 0:
		return g.last
	case known[home] == g.MAC:
		return home
	}
	return places[0]
}

func (g *Guard) driver(address, home netip.Addr) (devices.Driver, error) {
	if address == home {
		return g.Home, nil
	}
	if address != g.awayAt {
		driver, err := g.Open(address)
		if err != nil {
			return nil, err
		}
		g.away, g.awayAt = driver, address
	}
	return g.away, nil
}

// lookUp makes the kernel find out who has the address, or check its old entry, with an empty datagram to the discard port.
func (g *Guard) lookUp(ctx context.Context, home netip.Addr) (table, error) {
	known, err := readTable(home.Zone())
	if err != nil || known[home] == g.MAC || !onLink(home) {
		return known, err
	}
	if conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(home, 9))); err == nil {
		_, _ = conn.Write(nil)
		_ = conn.Close()
	}
	for wait := time.Millisecond; wait < 200*time.Millisecond && err == nil && known[home] == ""; wait *= 4 {
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
		known, err = readTable(home.Zone())
	}
	return known, err
}

func onLink(address netip.Addr) bool {
	own, _ := net.InterfaceAddrs()
	return !address.IsLoopback() && slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.Contains(address.AsSlice())
	})
}

func wrongDevice(address netip.Addr, known table) devices.Reading {
	return probe.One(devices.Unknown, "wrong_device", fmt.Sprintf("Another device, %s, has the address %s.", known[address], address))
}
