package peer

import (
	"net"
	"net/netip"

	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/stdnet"
)

// placeholder is the local address that pion is given in place of the real ones, one for each IP version. Nothing is ever sent to it;
// withAddresses puts the real ones into the answer.
// Given those, pion would keep a goroutine and a buffer for each in every peer, and miss a DHCP change.
func (p *Port) placeholder(ipv6 bool) netip.Addr {
	switch bound := p.address.Addr(); {
	case !bound.IsUnspecified():
		return bound
	case ipv6:
		return netip.MustParseAddr("fd00::1")
	}
	return netip.MustParseAddr("127.0.0.1")
}

// placeholderNet is the real network with one made-up interface.
type placeholderNet struct {
	*stdnet.Net
	device *transport.Interface
}

func newPlaceholderNet(addresses []netip.Addr) placeholderNet {
	device := transport.NewInterface(net.Interface{Index: 1, Name: "ice", Flags: net.FlagUp})
	for _, address := range addresses {
		device.AddAddress(&net.IPNet{IP: address.AsSlice(), Mask: net.CIDRMask(address.BitLen(), address.BitLen())})
	}
	return placeholderNet{Net: &stdnet.Net{}, device: device}
}

func (n placeholderNet) Interfaces() ([]*transport.Interface, error) {
	return []*transport.Interface{n.device}, nil
}
