package discover

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"siterelay/devices/network"
)

// maxHostBits makes 4,096 addresses, which take about ten minutes at the default rate.
const maxHostBits = 12

// Addresses lists the hosts in a range such as 192.0.2.0/24. One address alone is a range too.
func Addresses(typed string) ([]netip.Addr, error) {
	typed = strings.TrimSpace(typed)
	prefix, err := netip.ParsePrefix(typed)
	if address, addrErr := netip.ParseAddr(typed); addrErr == nil && address.Zone() == "" {
		prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
	}
	if err != nil || prefix.Addr().Is4In6() {
		return nil, errors.New("the range must be an address and a prefix length, such as 192.168.1.0/24")
	}
	if network.NeedsZone(prefix.Addr()) {
		return nil, errors.New("link-local IPv6 addresses are not scanned; probe one with its zone, as in ipp://[fe80::1%eth0]")
	}
	prefix = prefix.Masked()
	hostBits := prefix.Addr().BitLen() - prefix.Bits()
	if hostBits > maxHostBits {
		return nil, fmt.Errorf("%s is too large: the limit is %d addresses (/%d); scan it in parts", prefix, 1<<maxHostBits, prefix.Addr().BitLen()-maxHostBits)
	}
	var hosts []netip.Addr
	for address := prefix.Addr(); prefix.Contains(address); address = address.Next() {
		if !address.IsGlobalUnicast() && !address.IsLoopback() && !address.IsLinkLocalUnicast() {
			return nil, fmt.Errorf("%s is not a range of hosts", prefix)
		}
		hosts = append(hosts, address)
	}
	if prefix.Addr().Is4() && hostBits > 1 {
		hosts = hosts[1 : len(hosts)-1] // the network's own address and its broadcast
	}
	return hosts, nil
}
