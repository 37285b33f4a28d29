package peer

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/stun/v4"
	"github.com/pion/webrtc/v4"

	"siterelay/rtc/wire"
)

const ampleTime = 45 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openPort(t *testing.T) *Port {
	port, err := Listen(Options{Listen: "127.0.0.1:0", MaxTCP: 4})
	must(t, err)
	t.Cleanup(port.Close)
	return port
}

func loopbackSocket(t *testing.T) *net.UDPConn {
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { socket.Close() })
	return socket
}

// router is one outside address, which a NAT hands from one client to the next.
type router struct {
	t      *testing.T
	socket *net.UDPConn
}

// natMapping is one client's use of the router's socket. Closing it sends no goodbye and keeps the port bound.
type natMapping struct {
	net.PacketConn
	over context.Context
	end  context.CancelFunc
	mux  *ice.UDPMuxDefault
}

func (l *natMapping) ReadFrom(packet []byte) (int, net.Addr, error) {
	n, from, err := l.PacketConn.ReadFrom(packet)
	if l.over.Err() != nil {
		return 0, nil, net.ErrClosed
	}
	return n, from, err
}

func (l *natMapping) Close() error {
	l.end()
	return nil
}

// testConn is both ends of one connection.
type testConn struct {
	*Peer
	natMapping *natMapping
	status     *webrtc.DataChannel
	received   chan string
}

func (r router) connect(port *Port, servers []webrtc.ICEServer) *testConn {
	t := r.t
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), ampleTime)
	defer cancel()
	v := &testConn{natMapping: &natMapping{PacketConn: r.socket}, received: make(chan string, 1)}
	v.natMapping.over, v.natMapping.end = context.WithCancel(t.Context())
	v.natMapping.mux = ice.NewUDPMuxDefault(ice.UDPMuxParams{UDPConn: v.natMapping, Logger: port.logs.NewLogger("")})
	settings := webrtc.SettingEngine{LoggerFactory: port.logs}
	settings.SetICEUDPMux(v.natMapping.mux)
	settings.SetIncludeLoopbackCandidate(true)
	settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4})
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	client, err := webrtc.NewAPI(webrtc.WithSettingEngine(settings)).NewPeerConnection(webrtc.Configuration{})
	must(t, err)
	t.Cleanup(func() { client.Close() })
	v.status, err = client.CreateDataChannel(wire.StatusLabel, &webrtc.DataChannelInit{Negotiated: new(true), ID: new(uint16(wire.StatusID))})
	must(t, err)
	v.status.OnMessage(func(m webrtc.DataChannelMessage) { v.received <- string(m.Data) })
	offer, err := client.CreateOffer(nil)
	must(t, err)
	gathered := webrtc.GatheringCompletePromise(client)
	must(t, client.SetLocalDescription(offer))
	<-gathered
	var answer string
	v.Peer, answer, err = port.Answer(ctx, Offer{SDP: client.LocalDescription().SDP, Servers: servers})
	must(t, err)
	t.Cleanup(v.Close)
	must(t, client.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeAnswer, SDP: answer}))
	must(t, v.Open(ctx))
	go v.Status.Read(func(reply []byte) { v.received <- string(reply) })
	return v
}

// check sends an ICE check from the router's address, cut short and then whole.
func (r router) check(port *Port, attributes ...stun.Setter) {
	check := stun.MustBuild(append([]stun.Setter{stun.TransactionID, stun.BindingRequest}, attributes...)...)
	for _, packet := range [][]byte{check.Raw[:len(check.Raw)-1], check.Raw} {
		_, err := r.socket.WriteToUDPAddrPort(packet, port.Address())
		must(r.t, err)
	}
}

// roundTrip has the client's reply reach the gateway, behind all that its address sent before.
func (v *testConn) roundTrip(t *testing.T) {
	t.Helper()
	must(t, v.Status.Send([]byte("question"), false))
	v.expect(t, "question")
	must(t, v.status.SendText("reply"))
	v.expect(t, "reply")
}

func (v *testConn) expect(t *testing.T, want string) {
	t.Helper()
	select {
	case got := <-v.received:
		if got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	case <-v.Ended().Done():
		t.Fatal("the peer was ended")
	case <-time.After(ampleTime):
		t.Fatalf("no %s", want)
	}
}

func TestANewPeerTakesOverTheAddressOfOneThatVanished(t *testing.T) {
	for _, mode := range []string{"ICE-lite", "full ICE"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			var servers []webrtc.ICEServer
			if mode == "full ICE" {
				servers = []webrtc.ICEServer{{URLs: []string{"stun:" + loopbackSocket(t).LocalAddr().String()}}}
			}
			port, nat := openPort(t), router{t, loopbackSocket(t)}
			vanished := nat.connect(port, servers)
			must(t, vanished.natMapping.mux.Close())
			must(t, vanished.Status.Send([]byte("sent again and again, as nobody acknowledges it"), false))

			next := nat.connect(port, servers)
			if vanished.Ended().Err() == nil {
				t.Error("the peer that lost its address goes on")
			}
			nat.check(port, stun.NewUsername(vanished.udp.ufrag+":late"), stun.NewShortTermIntegrity(vanished.udp.password))
			next.roundTrip(t)
			vanished.Close()
			next.roundTrip(t)
			next.Close()
			port.socket.mu.Lock()
			defer port.socket.mu.Unlock()
			if peers, owners := len(port.socket.peers), len(port.socket.owners); peers+owners > 0 {
				t.Errorf("%d peers and %d addresses are remembered", peers, owners)
			}
		})
	}
}

func TestOnlyASignedCheckTakesAnAddress(t *testing.T) {
	port, nat := openPort(t), router{t, loopbackSocket(t)}
	owner, other := nat.connect(port, nil), router{t, loopbackSocket(t)}.connect(port, nil)
	named := stun.NewUsername(other.udp.ufrag + ":client")
	nat.check(port)
	nat.check(port, named)
	nat.check(port, named, stun.NewShortTermIntegrity("a guess"))
	nat.check(port, named, stun.RawAttribute{Type: stun.AttrMessageIntegrity})
	nat.check(port, stun.NewUsername("nobody:client"), stun.NewShortTermIntegrity(""))
	owner.roundTrip(t)
	must(t, owner.Ended().Err())
}
