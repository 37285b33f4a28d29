package rtc

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/pion/webrtc/v4"

	"siterelay/rtc/internal/peer"
	"siterelay/rtc/internal/session"
	"siterelay/rtc/wire"
)

// handshakeTimeout is how long a peer has from its offer to open channels.
const handshakeTimeout = 10 * time.Second

func (s *Server) postConnect(w http.ResponseWriter, r *http.Request, caller Caller) error {
	sdp, err := readOffer(w, r)
	if err != nil {
		return err
	}
	offer := s.offer(sdp)
	offer.Reached = reachedAt(r)
	seat, err := s.takeSeat(caller)
	if err != nil {
		return err
	}
	answer, err := s.answer(r.Context(), seat, offer)
	if err != nil {
		return err
	}
	return WriteJSON(w, wire.Description{Type: "answer", SDP: answer})
}

func readOffer(w http.ResponseWriter, r *http.Request) (sdp string, err error) {
	var description wire.Description
	if err = ReadJSON(w, r, &description); err == nil && description.Type != "offer" {
		err = invalid(`the body must be {"type":"offer","sdp":…}`)
	}
	return description.SDP, err
}

func (s *Server) offer(sdp string) peer.Offer {
	offer := peer.Offer{SDP: sdp}
	if len(s.options.STUNServers) > 0 {
		offer.Servers = []webrtc.ICEServer{{URLs: s.options.STUNServers}}
	}
	return offer
}

// answer starts the peer's goroutine, which then owns the seat. On an error the seat is freed.
func (s *Server) answer(ctx context.Context, seat *seat, offer peer.Offer) (string, error) {
	var connection *peer.Peer
	defer func() {
		if connection == nil {
			s.seats.leave(seat)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	connection, answer, err := s.port.Answer(ctx, offer)
	if errors.Is(err, peer.ErrBadOffer) {
		return "", invalid("%v", err)
	}
	if err != nil {
		return "", err
	}
	go s.servePeer(seat, connection)
	return answer, nil
}

func (s *Server) servePeer(seat *seat, connection *peer.Peer) {
	defer s.seats.leave(seat)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer connection.Close()
	handshake, cancel := context.WithTimeout(seat.ctx, handshakeTimeout)
	err := connection.Open(handshake)
	if cancel(); err != nil {
		s.log.Debug("a peer signalled but did not connect", "actor", seat.caller.Name, "address", seat.caller.Address, "error", err)
		return
	}
	s.converse(seat, link{transport: "webrtc", status: connection.Status, typing: connection.Typing, start: func(to *session.Session) {
		gone := func() { to.Close(session.Gone, "") }
		context.AfterFunc(connection.Ended(), gone)
		connection.Status.OnDrained(session.LowWater, to.Wake)
		readers.Go(func() { connection.Status.Read(to.Receive); gone() })
		readers.Go(func() { connection.Typing.Read(to.ReceiveTyping) })
	}})
}
