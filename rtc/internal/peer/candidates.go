package peer

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

func parseAdvertised(list []string, port uint16) (addresses []netip.AddrPort, err error) {
	for _, text := range list {
		address, err := netip.ParseAddrPort(text)
		if ip, ipErr := netip.ParseAddr(text); ipErr == nil {
			address, err = netip.AddrPortFrom(ip, port), nil
		}
		if err != nil {
			return nil, fmt.Errorf("the advertised address %q is not an IP or IP:port", text)
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// maxAddresses keeps an answer short on a host with many containers.
const maxAddresses = 16

// addresses lists where a client may reach the port, the likeliest first. It asks the kernel each time,
// so a gateway whose address has changed needs no restart. reached is our address that the client signalled to.
func (p *Port) addresses(reached netip.Addr) ([]netip.AddrPort, error) {
	own, err := p.ownAddresses(reached)
	if err != nil {
		return nil, err
	}
	addresses := slices.Clone(p.advertised)
	for _, ip := range own[:min(len(own), maxAddresses)] {
		if address := netip.AddrPortFrom(ip, p.address.Port()); !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses, nil
}

func (p *Port) ownAddresses(reached netip.Addr) ([]netip.Addr, error) {
	if bound := p.address.Addr(); !bound.IsUnspecified() {
		return []netip.Addr{bound}, nil
	}
	own, err := interfaceAddresses()
	if err != nil {
		return nil, err
	}
	rank := func(ip netip.Addr) int {
		switch {
		case ip == reached:
			return 0
		case ip.IsLoopback():
			return 3
		case ip.Is4():
			return 1
		}
		return 2
	}
	slices.SortStableFunc(own, func(a, b netip.Addr) int { return rank(a) - rank(b) })
	// Loopback leads nowhere from another machine, and ::1 is no help where 127.0.0.1 is.
	fromElsewhere := reached.IsValid() && !reached.IsLoopback()
	return slices.DeleteFunc(own, func(ip netip.Addr) bool { return ip.IsLoopback() && (ip.Is6() || fromElsewhere) }), nil
}

func interfaceAddresses() (ips []netip.Addr, err error) {
	all, err := net.InterfaceAddrs()
	if err != nil {
		return nil, fmt.Errorf("list this machine's addresses (under systemd, allow AF_NETLINK): %w", err)
	}
	for _, address := range all {
		// A link-local IPv6 address means nothing without a zone, which SDP cannot carry.
		if prefix, err := netip.ParsePrefix(address.String()); err == nil && (prefix.Addr().Is4() || !prefix.Addr().IsLinkLocalUnicast()) {
			ips = append(ips, prefix.Addr())
		}
	}
	return ips, nil
}

const (
	candidatePrefix = "a=candidate:"
	endOfCandidates = "a=end-of-candidates"
)

// withoutCandidates keeps an offer from steering our traffic: we then send only to where a signed check came from.
func withoutCandidates(offer string) string {
	var kept strings.Builder
	for line := range strings.Lines(offer) {
		if !strings.HasPrefix(strings.TrimSpace(line), "a=candidate") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// withAddresses replaces the placeholder host candidates of an answer with real ones.
func withAddresses(answer string, addresses []netip.AddrPort) string {
	var out strings.Builder
	for line := range strings.Lines(answer) {
		if isPlaceholderCandidate(line) {
			continue
		}
		if strings.HasPrefix(line, endOfCandidates) {
			for i, address := range addresses {
				// RFC 8445's formula, with TCP below every UDP host candidate.
				preference := (0xffff-i)<<8 | 0xff
				fmt.Fprintf(&out, "%s%d 1 udp %d %s %d typ host\r\n", candidatePrefix, 2*i+1, 126<<24|preference, address.Addr(), address.Port())
				fmt.Fprintf(&out, "%s%d 1 tcp %d %s %d typ host tcptype passive\r\n", candidatePrefix, 2*i+2, 90<<24|preference, address.Addr(), address.Port())
			}
		}
		out.WriteString(line)
	}
	return out.String()
}

// isPlaceholderCandidate recognises pion's host candidates, and its copies of all candidates for RTCP, which is not used.
func isPlaceholderCandidate(line string) bool {
	if !strings.HasPrefix(line, candidatePrefix) {
		return false
	}
	fields := strings.Fields(line)
	component, kind := fields[1], fields[7]
	return component != "1" || kind == "host"
}
