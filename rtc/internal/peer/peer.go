package peer

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/webrtc/v4"

	"siterelay/rtc/wire"
)

// ErrBadOffer marks an offer that is the client's fault.
var ErrBadOffer = errors.New("the offer cannot be answered")

// Offer is one client's request to connect.
type Offer struct {
	SDP string
	// Reached is our address that the client signalled to, if it did so directly.
	Reached netip.Addr
	// Servers are the admin's STUN and TURN servers. With none, the gateway is ICE-lite and only ever answers.
	Servers []webrtc.ICEServer
}

// Peer is one WebRTC connection.
type Peer struct {
	Status, Typing *Channel

	connection *webrtc.PeerConnection
	udp        *peerSocket
	tcp        ice.TCPMux
	ended      context.Context
	end        context.CancelFunc
}

// Answer gives the answer's SDP, with all candidates. The caller must Close the Peer.
func (p *Port) Answer(ctx context.Context, offer Offer) (*Peer, string, error) {
	if strings.Count(offer.SDP, "\nm=") != 1 || !strings.Contains(offer.SDP, "\nm=application ") {
		return nil, "", fmt.Errorf("%w: it must have data channels and no media", ErrBadOffer)
	}
	addresses, err := p.addresses(offer.Reached)
	if err != nil {
		return nil, "", err
	}
	lite := len(offer.Servers) == 0
	if lite {
		offer.SDP = withoutCandidates(offer.SDP)
	}
	placeholders := []netip.Addr{p.placeholder(false)}
	if slices.ContainsFunc(addresses, func(a netip.AddrPort) bool { return a.Addr().Is6() }) {
		placeholders = slices.Compact(append(placeholders, p.placeholder(true)))
	}
	peer := &Peer{tcp: p.tcp}
	peer.ended, peer.end = context.WithCancel(context.Background())
	peer.udp = p.socket.register(p.udp, placeholders, peer.end)
	peer.connection, err = p.api(peer.udp, lite).NewPeerConnection(webrtc.Configuration{
		Certificates: []webrtc.Certificate{p.certificate}, ICEServers: offer.Servers,
	})
	if err != nil {
		peer.udp.unregister()
		return nil, "", fmt.Errorf("create peer: %w", err)
	}
	answer, err := peer.negotiate(ctx, offer.SDP)
	if err != nil {
		peer.Close()
		return nil, "", err
	}
	return peer, withAddresses(answer, addresses), nil
}

func (p *Port) api(udp *peerSocket, lite bool) *webrtc.API {
	settings := webrtc.SettingEngine{LoggerFactory: p.logs}
	settings.SetLite(lite)
	settings.SetNet(newPlaceholderNet(udp.placeholders))
	settings.SetICEUDPMux(udp)
	settings.SetICECredentials(udp.ufrag, udp.password)
	settings.SetICETCPMux(p.tcp)
	settings.SetIncludeLoopbackCandidate(true)
	settings.SetNetworkTypes([]webrtc.NetworkType{
		webrtc.NetworkTypeUDP4, webrtc.NetworkTypeUDP6, webrtc.NetworkTypeTCP4, webrtc.NetworkTypeTCP6,
	})
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	settings.DisableActiveTCP(true)
	settings.SetSTUNGatherTimeout(2 * time.Second)
	// A browser checks consent about every 5 s. A peer that has sent nothing for 25 s is gone.
	settings.SetICETimeouts(15*time.Second, 10*time.Second, 5*time.Second)
	settings.SetDTLSRetransmissionInterval(250 * time.Millisecond)
	settings.SetSCTPMaxMessageSize(wire.MaxMessage)
	settings.SetSCTPMaxReceiveBufferSize(receiveWindow)
	settings.SetSCTPRTOMax(p.options.RTOMax)
	settings.SetSCTPMinCwnd(uint32(p.options.MinCwnd))
	settings.EnableSCTPZeroChecksum(true) // DTLS already authenticates every packet
	// Detached, a channel reads into our small buffer instead of 64 KiB of its own.
	settings.DetachDataChannels()
	return webrtc.NewAPI(webrtc.WithSettingEngine(settings),
		webrtc.WithMediaEngine(&webrtc.MediaEngine{}), webrtc.WithInterceptorRegistry(&interceptor.Registry{}))
}

// gatherWait keeps a STUN or TURN server that does not answer from costing the paths that need none.
const gatherWait = 2500 * time.Millisecond

func (p *Peer) negotiate(ctx context.Context, offer string) (sdp string, err error) {
	c := p.connection
	c.OnConnectionStateChange(func(state webrtc.PeerConnectionState) {
		if state == webrtc.PeerConnectionStateFailed || state == webrtc.PeerConnectionStateClosed {
			p.end()
		}
	})
	p.Status, err = newChannel(c, wire.StatusLabel, webrtc.DataChannelInit{ID: new(uint16(wire.StatusID))})
	if err != nil {
		return "", err
	}
	unreliable := webrtc.DataChannelInit{ID: new(uint16(wire.TypingID)), Ordered: new(false), MaxRetransmits: new(uint16(0))}
	p.Typing, err = newChannel(c, wire.TypingLabel, unreliable)
	if err != nil {
		return "", err
	}
	if err := c.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeOffer, SDP: offer}); err != nil {
		return "", fmt.Errorf("%w: %.200s", ErrBadOffer, err.Error())
	}
	answer, err := c.CreateAnswer(nil)
	if err != nil {
		return "", fmt.Errorf("%w: %.200s", ErrBadOffer, err.Error())
	}
	gathered := webrtc.GatheringCompletePromise(c)
	if err := c.SetLocalDescription(answer); err != nil {
		return "", fmt.Errorf("answer offer: %w", err)
	}
	select {
	case <-gathered:
		return c.LocalDescription().SDP, nil
	case <-time.After(gatherWait):
		return c.LocalDescription().SDP + endOfCandidates + "\r\n", nil
	case <-ctx.Done():
		return "", fmt.Errorf("gather candidates: %w", ctx.Err())
	}
}

// Open waits until both channels can be used.
func (p *Peer) Open(ctx context.Context) error {
	for _, channel := range []*Channel{p.Status, p.Typing} {
		select {
		case <-channel.opened:
		case <-p.ended.Done():
			return errors.New("the connection failed")
		case <-ctx.Done():
			return ctx.Err()
		}
		stream, err := channel.control.Detach()
		if err != nil {
			return err
		}
		channel.stream = stream
	}
	p.dropUnusedTCP()
	return nil
}

// dropUnusedTCP frees two goroutines and a buffer. A client whose UDP later fails connects anew in any case.
func (p *Peer) dropUnusedTCP() {
	pair, _ := p.connection.SCTP().Transport().ICETransport().GetSelectedCandidatePair() // an error leaves no pair
	if pair != nil && pair.Local.Protocol == webrtc.ICEProtocolUDP {
		p.tcp.RemoveConnByUfrag(p.udp.ufrag)
	}
}

// Ended is done when the connection has failed, was closed from either end, or lost its address to another peer.
func (p *Peer) Ended() context.Context { return p.ended }

// Close ends the connection, and with it any Read.
func (p *Peer) Close() {
	p.end()
	_ = p.connection.GracefulClose() // its errors are those of a peer that has already gone
	p.udp.unregister()
}
