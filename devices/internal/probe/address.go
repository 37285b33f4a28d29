// Package probe holds what every driver needs: addresses (address.go), readings for failed probes (failure.go) and for
// devices that answered (findings.go, warnings.go), and a device's own text and bytes made safe to show (text.go).
package probe

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"siterelay/devices/network"
	"siterelay/relay/lazy"
)

var (
	hostName = lazy.Regexp(`^[A-Za-z0-9_]([A-Za-z0-9._-]{0,252})$`)
	// A browser's URL spells the percent sign before a zone as %25.
	zoneName = lazy.Regexp(`^(?:25([A-Za-z][\w.-]{0,31})|([\w.-]{1,32}))$`)
)

// HostPort turns "HOST[:PORT]" into an address to dial. With defaultPort 0 the port is required.
// Its errors do not repeat the address, which may have been typed with a password in it.
func HostPort(address string, defaultPort int) (string, error) {
	address = strings.TrimSuffix(address, "/")
	host, port, err := net.SplitHostPort(address)
	hasPort := err == nil
	if !hasPort {
		host, port = address, strconv.Itoa(defaultPort)
	}
	host, err = Host(host)
	if err != nil {
		return "", err
	}
	if !hasPort && defaultPort == 0 {
		return "", errors.New("the port is missing")
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", errors.New("the port must be a number from 1 to 65535, with nothing after it")
	}
	return net.JoinHostPort(host, port), nil
}

// Host checks a host name or IP address that has no port, and strips an IPv6 address's brackets.
func Host(address string) (string, error) {
	host := strings.TrimSuffix(address, "/")
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	if host == "" {
		return "", errors.New("the host is missing")
	}
	if address, err := netip.ParseAddr(strings.TrimSuffix(host, "%")); err == nil {
		return checkZone(address)
	}
	// Digits and dots alone are a mistyped IP address, not a name.
	if !hostName.MatchString(host) || strings.Trim(host, "0123456789.") == "" {
		return "", errors.New("the host must be a name or an IP address")
	}
	return host, nil
}

func checkZone(address netip.Addr) (string, error) {
	if network.NeedsZone(address) {
		return "", errors.New(`a link-local IPv6 address needs a zone, the name of this machine's network interface, as in [fe80::1%eth0]; "ip link" lists them`)
	}
	if address.Zone() == "" {
		return address.String(), nil
	}
	zone := zoneName.FindStringSubmatch(address.Zone())
	if zone == nil {
		return "", errors.New("the zone, after the percent sign, must be the name of a network interface, such as eth0")
	}
	return address.WithZone(zone[1] + zone[2]).String(), nil
}

// Resolve finds a host's address. It prefers IPv4, which is what shop devices have.
func Resolve(ctx context.Context, host string) (netip.Addr, error) {
	all, err := network.Lookup(ctx, host)
	if err != nil {
		return netip.Addr{}, err
	}
	return network.IPv4First(all)[0], nil
}
