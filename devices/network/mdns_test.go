package network

import (
	"fmt"
	"net/netip"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

func answer(name, address string) []byte {
	ip := netip.MustParseAddr(address)
	var body dnsmessage.ResourceBody = &dnsmessage.AAAAResource{AAAA: ip.As16()}
	if ip.Is4() {
		body = &dnsmessage.AResource{A: ip.As4()}
	}
	header := dnsmessage.ResourceHeader{Name: dnsmessage.MustNewName(name), Class: dnsmessage.ClassINET}
	packet, _ := (&dnsmessage.Message{Header: dnsmessage.Header{Response: true}, Answers: []dnsmessage.Resource{{Header: header, Body: body}}}).Pack()
	return packet
}

func TestOnlyUsableAddressesOfTheNameAreTaken(t *testing.T) {
	for _, c := range []struct{ name, address, zone, want string }{
		{"Till.Local.", "192.0.2.7", "", "[192.0.2.7]"},
		{"till.local.", "2001:db8::7", "lan", "[2001:db8::7]"},
		{"till.local.", "fe80::7", "lan", "[fe80::7%lan]"},
		{"till.local.", "fe80::7", "", "[]"},
		{"till.local.", "0.0.0.0", "", "[]"},
		{"till.local.", "224.0.0.1", "", "[]"},
		{"other.local.", "192.0.2.7", "", "[]"},
	} {
		if got := fmt.Sprint(parseAnswers(answer(c.name, c.address), "till.local", c.zone)); got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func FuzzAnswers(f *testing.F) {
	f.Add(answer("till.local.", "fe80::7"))
	f.Fuzz(func(t *testing.T, packet []byte) {
		for _, address := range parseAnswers(packet, "till.local", "lan") {
			if !address.IsValid() || NeedsZone(address) {
				t.Errorf("%v cannot be dialled", address)
			}
		}
	})
}
