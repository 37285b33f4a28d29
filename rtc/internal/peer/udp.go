package peer

import (
	"crypto/rand"
	"maps"
	"net"
	"net/netip"
	"strings"
	"sync"

	"github.com/pion/ice/v4"
	"github.com/pion/stun/v4"
)

// udpSocket hands a remote address on to the next peer that comes from it, as when a NAT reuses a port.
// pion routes by address alone, and would give the newcomer's checks to the vanished peer until that times out.
type udpSocket struct {
	*net.UDPConn

	mu      sync.Mutex
	tenants map[string]*tenant // by ufrag
	holders map[netip.AddrPort]*tenant
}

var _ ice.AddrPortReaderWriter = (*udpSocket)(nil)

func newUDPSocket(conn *net.UDPConn) *udpSocket {
	return &udpSocket{UDPConn: conn, tenants: map[string]*tenant{}, holders: map[netip.AddrPort]*tenant{}}
}

// ReadFromAddrPort evicts before it returns, so that pion routes this very packet to the newcomer.
func (s *udpSocket) ReadFromAddrPort(packet []byte) (int, netip.AddrPort, error) {
	n, from, err := s.ReadFromUDPAddrPort(packet)
	if err == nil && stun.IsMessage(packet[:n]) {
		if displaced := s.claim(from, packet[:n]); displaced != nil {
			displaced.evict()
		}
	}
	return n, from, err
}

func (s *udpSocket) WriteToAddrPort(packet []byte, to netip.AddrPort) (int, error) {
	return s.WriteToUDPAddrPort(packet, to)
}

// claim gives the address to the peer that signed the check, and returns who held it before.
func (s *udpSocket) claim(from netip.AddrPort, packet []byte) (displaced *tenant) {
	check := &stun.Message{Raw: packet}
	var username stun.Username
	if check.Decode() != nil || check.Type != stun.BindingRequest || username.GetFrom(check) != nil {
		return nil
	}
	ufrag, _, _ := strings.Cut(username.String(), ":")
	s.mu.Lock()
	defer s.mu.Unlock()
	claimant, holder := s.tenants[ufrag], s.holders[from]
	if claimant == nil || claimant == holder || stun.NewShortTermIntegrity(claimant.password).Check(check) != nil {
		return nil
	}
	s.holders[from] = claimant
	if holder != nil {
		delete(s.tenants, holder.ufrag) // or a late check of its own would take the address back
	}
	return holder
}

// admit gives a peer its credentials. end is called if another peer takes its address.
func (s *udpSocket) admit(mux ice.UDPMux, standIns []netip.Addr, end func()) *tenant {
	t := &tenant{UDPMux: mux, socket: s, standIns: standIns, ufrag: rand.Text(), password: rand.Text(), end: end}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tenants[t.ufrag] = t
	return t
}

// tenant is the shared UDP socket as one peer sees it, under its stand-in addresses.
type tenant struct {
	ice.UDPMux
	socket          *udpSocket
	standIns        []netip.Addr
	ufrag, password string
	end             func()

	mu    sync.Mutex
	conns []net.PacketConn
}

func (t *tenant) GetListenAddresses() (addresses []net.Addr) {
	for _, ip := range t.standIns {
		addresses = append(addresses, &net.UDPAddr{IP: ip.AsSlice(), Zone: ip.Zone(), Port: t.socket.LocalAddr().(*net.UDPAddr).Port})
	}
	return addresses
}

func (t *tenant) GetConn(ufrag string, address net.Addr) (net.PacketConn, error) {
	conn, err := t.UDPMux.GetConn(ufrag, address)
	if err == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.conns = append(t.conns, conn)
	}
	return conn, err
}

// evict silences the peer first, since pion gives an address to whoever last wrote to it.
func (t *tenant) evict() {
	t.mu.Lock()
	for _, conn := range t.conns {
		conn.Close()
	}
	t.mu.Unlock()
	t.RemoveConnByUfrag(t.ufrag)
	t.end()
}

func (t *tenant) leave() {
	s := t.socket
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.tenants, t.ufrag)
	maps.DeleteFunc(s.holders, func(_ netip.AddrPort, holder *tenant) bool { return holder == t })
}
