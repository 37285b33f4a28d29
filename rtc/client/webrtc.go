package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/logging"
	"github.com/pion/webrtc/v4"

	"siterelay/rtc/wire"
)

// ErrNoPeerRoute means that the gateway answered over HTTP, but no WebRTC connection followed.
var ErrNoPeerRoute = errors.New("the gateway answers, but WebRTC does not get through to its ICE port")

// maxBuffered bounds what waits to be sent on the status channel. Past it the link is as good as dead.
const maxBuffered = 1 << 20

// gatherTimeout keeps a STUN or TURN server that does not answer from costing a direct path.
const gatherTimeout = 2 * time.Second

type peerLink struct {
	peer           *webrtc.PeerConnection
	status, typing *webrtc.DataChannel
}

// DialWebRTC connects to the gateway, or through a hub to the site if one is named, and waits for both channels to open.
// The context bounds only the handshake. The only STUN and TURN servers asked are those that a hub gives for a site.
func (g *Gateway) DialWebRTC(ctx context.Context, site string) (*Conn, error) {
	var offered struct {
		Servers []webrtc.ICEServer `json:"ice_servers"`
	}
	base := "/v1"
	if site != "" {
		base += "/sites/" + url.PathEscape(site)
		if err := g.Do(ctx, http.MethodGet, base+"/ice", nil, &offered); err != nil {
			return nil, err
		}
	}
	peer, err := peerAPI(site == "" && isLoopback(g.base.Hostname())).NewPeerConnection(webrtc.Configuration{ICEServers: offered.Servers})
	if err != nil {
		return nil, fmt.Errorf("create peer: %w", err)
	}
	link := &peerLink{peer: peer}
	conn := newConn()
	conn.link = link
	opened, err := link.createChannels(conn)
	if err == nil {
		err = g.signal(ctx, base+"/connect", peer)
	}
	if err == nil {
		err = awaitOpen(ctx, conn, opened)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// awaitOpen waits until each channel has said on opened that it is open.
func awaitOpen(ctx context.Context, conn *Conn, opened <-chan struct{}) error {
	for range cap(opened) {
		select {
		case <-opened:
		case <-conn.ended.Done():
			if len(conn.inbox) > 0 {
				return nil // it opened, and the gateway has already said why it closed
			}
			return ErrNoPeerRoute
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ErrNoPeerRoute, ctx.Err())
		}
	}
	return nil
}

// peerAPI keeps to loopback for a gateway on this machine, so that nothing listens on the network.
func peerAPI(local bool) *webrtc.API {
	settings := webrtc.SettingEngine{LoggerFactory: &logging.DefaultLoggerFactory{DefaultLogLevel: logging.LogLevelDisabled}}
	settings.SetIncludeLoopbackCandidate(true)
	settings.SetIPFilter(func(ip net.IP) bool { return !local || ip.IsLoopback() })
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4, webrtc.NetworkTypeUDP6})
	settings.SetPrflxAcceptanceMinWait(0)
	settings.SetSrflxAcceptanceMinWait(0)
	settings.SetDTLSInsecureSkipHelloVerify(true) // ICE has already proved the address
	settings.SetSCTPMaxMessageSize(wire.MaxMessage)
	settings.SetSCTPRTOMax(time.Second) // a lost ack must not wait out a back-off of a minute
	settings.EnableSCTPZeroChecksum(true)
	// No codecs and no interceptors: there is no media.
	return webrtc.NewAPI(webrtc.WithSettingEngine(settings),
		webrtc.WithMediaEngine(&webrtc.MediaEngine{}), webrtc.WithInterceptorRegistry(&interceptor.Registry{}))
}

func (l *peerLink) createChannels(conn *Conn) (opened chan struct{}, err error) {
	l.status, err = l.peer.CreateDataChannel(wire.StatusLabel, &webrtc.DataChannelInit{
		Negotiated: new(true), ID: new(uint16(wire.StatusID)),
	})
	if err != nil {
		return nil, fmt.Errorf("create status channel: %w", err)
	}
	l.typing, err = l.peer.CreateDataChannel(wire.TypingLabel, &webrtc.DataChannelInit{
		Negotiated: new(true), ID: new(uint16(wire.TypingID)), Ordered: new(false), MaxRetransmits: new(uint16(0)),
	})
	if err != nil {
		return nil, fmt.Errorf("create typing channel: %w", err)
	}
	opened = make(chan struct{}, 2)
	for _, channel := range []*webrtc.DataChannel{l.status, l.typing} {
		channel.OnOpen(func() { opened <- struct{}{} })
		channel.OnMessage(func(m webrtc.DataChannelMessage) { conn.deliver(Frame{Data: m.Data, Compressed: !m.IsString}) })
	}
	// The channel closes after its last message, so a "closing" is never cut off.
	l.status.OnClose(func() { conn.end(ErrClosed) })
	l.peer.OnConnectionStateChange(func(state webrtc.PeerConnectionState) {
		if state == webrtc.PeerConnectionStateFailed {
			conn.end(errors.New("the WebRTC connection failed"))
		}
	})
	return opened, nil
}

// signal posts the offer, and applies the gateway's answer.
func (g *Gateway) signal(ctx context.Context, path string, peer *webrtc.PeerConnection) error {
	offer, err := peer.CreateOffer(nil)
	if err != nil {
		return fmt.Errorf("create offer: %w", err)
	}
	gathered := webrtc.GatheringCompletePromise(peer)
	if err := peer.SetLocalDescription(offer); err != nil {
		return fmt.Errorf("set offer: %w", err)
	}
	select {
	case <-gathered:
	case <-time.After(gatherTimeout):
	case <-ctx.Done():
		return ctx.Err()
	}
	var answer wire.Description
	if err := g.Do(ctx, http.MethodPost, path, wire.Description{Type: "offer", SDP: peer.LocalDescription().SDP}, &answer); err != nil {
		return err
	}
	if err := peer.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeAnswer, SDP: answer.SDP}); err != nil {
		return fmt.Errorf("read the gateway's answer: %w", err)
	}
	return nil
}

func (l *peerLink) send(message []byte) error {
	if l.status.BufferedAmount() > maxBuffered {
		return errors.New("the gateway has stopped reading")
	}
	return l.status.SendText(string(message))
}

// sendTyping drops the hint while status waits, since SCTP would let it overtake.
func (l *peerLink) sendTyping(message []byte) error {
	if l.status.BufferedAmount()+l.typing.BufferedAmount() > wire.MaxMessage {
		return nil
	}
	return l.typing.SendText(string(message))
}

func (l *peerLink) close() { _ = l.peer.GracefulClose() }
