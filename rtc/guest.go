package rtc

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/pion/webrtc/v4"

	"siterelay/relay/tokens"
	"siterelay/relay/uplink"
	"siterelay/rtc/wire"
)

// hubLost closes a guest whom the hub has stopped vouching for. They may come back through a hub.
const hubLost = "hub_lost"

// Admit answers the offer of a hub's user, who has no token here. The uplink ends the visit when the hub's word runs out.
func (s *Server) Admit(ctx context.Context, guest uplink.Guest) (uplink.Visit, error) {
	offer := s.offer(guest.SDP)
	for _, server := range guest.Servers {
		offer.Servers = append(offer.Servers, webrtc.ICEServer{URLs: server.URLs, Username: server.Username, Credential: server.Credential})
	}
	seat, err := s.takeSeat(Caller{Token: tokens.Token{Name: guest.Actor, Scope: tokens.Scope{Role: guest.Role}}, Address: guest.Address + " via hub"})
	if err != nil {
		return uplink.Visit{}, err
	}
	answer, err := s.answer(ctx, seat, offer)
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Status == http.StatusBadRequest {
		err = fmt.Errorf("%w: %w", uplink.ErrBadOffer, err)
	}
	return uplink.Visit{SDP: answer, Over: seat.ctx.Done(), End: func(revoked bool) {
		if revoked {
			seat.evict(evicted(wire.Revoked))
		} else {
			seat.evict(evicted(hubLost))
		}
	}}, err
}
