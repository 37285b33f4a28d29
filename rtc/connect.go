package rtc

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/pion/webrtc/v4"

	"siterelay/rtc/api"
	"siterelay/rtc/internal/peer"
	"siterelay/rtc/internal/session"
	"siterelay/rtc/wire"
)

// handshakeTimeout is how long a peer has from its offer to open channels.
const handshakeTimeout = 10 * time.Second

func (s *Server) postConnect(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	sdp, err := api.ReadOffer(w, r)
	if err != nil {
		return err
	}
	offer := s.newOffer(sdp)
	offer.Reached = localAddress(r)
	slot, err := s.slots.take(caller)
	if err != nil {
		return err
	}
	answer, err := s.startPeer(r.Context(), slot, offer)
	if errors.Is(err, peer.ErrBadOffer) {
		return api.Invalid("%v", err)
	}
	if err != nil {
		return err
	}
	return api.WriteJSON(w, wire.Description{Type: "answer", SDP: answer})
}

// localAddress is our own address that a request came to. It is the zero value for the Unix socket.
func localAddress(r *http.Request) netip.Addr {
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok {
		return local.AddrPort().Addr().Unmap()
	}
	return netip.Addr{}
}

func (s *Server) newOffer(sdp string) peer.Offer {
	offer := peer.Offer{SDP: sdp}
	if len(s.options.STUNServers) > 0 {
		offer.Servers = []webrtc.ICEServer{{URLs: s.options.STUNServers}}
	}
	return offer
}

// startPeer answers an offer, and hands the slot to the peer's goroutine. If it fails, it releases the slot.
func (s *Server) startPeer(ctx context.Context, slot *connSlot, offer peer.Offer) (answer string, err error) {
	// Deferred, so that not even a panic over a hostile offer loses the slot.
	started := false
	defer func() {
		if !started {
			s.slots.release(slot)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	connection, answer, err := s.port.Answer(ctx, offer)
	if err != nil {
		return "", err
	}
	started = true
	go s.servePeer(slot, connection)
	return answer, nil
}

func (s *Server) servePeer(slot *connSlot, connection *peer.Peer) {
	defer s.slots.release(slot)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer connection.Close()

	handshake, cancel := context.WithTimeout(slot.ctx, handshakeTimeout)
	err := connection.Open(handshake)
	cancel()
	if err != nil {
		s.log.Debug("a peer signalled but did not connect", "actor", slot.caller.Name, "address", slot.caller.Address, "error", err)
		return
	}
	attach := func(sess *session.Session) {
		closeAsGone := func() { sess.Close(session.Gone, "") }
		context.AfterFunc(connection.Ended(), closeAsGone)
		connection.Status.OnDrained(session.LowWater, sess.Wake)
		readers.Go(func() {
			defer closeAsGone()
			connection.Status.Read(sess.Receive)
		})
		readers.Go(func() { connection.Typing.Read(sess.ReceiveTyping) })
	}
	s.runSession(slot, transport{name: "webrtc", status: connection.Status, typing: connection.Typing, attach: attach})
}
