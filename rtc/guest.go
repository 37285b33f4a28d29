package rtc

import (
	"context"
	"errors"
	"fmt"

	"github.com/pion/webrtc/v4"

	"siterelay/relay/tokens"
	"siterelay/relay/uplink"
	"siterelay/rtc/internal/peer"
	"siterelay/rtc/wire"
)

// Admit answers the offer of a hub's user, who has no token here. The uplink ends the visit when their grant runs out.
func (s *Server) Admit(ctx context.Context, guest uplink.Guest) (uplink.Visit, error) {
	caller, err := s.callerOf(tokens.Token{Name: guest.Actor, Scope: guest.Scope}, guest.Address+" via hub")
	if err != nil {
		return uplink.Visit{}, err
	}
	offer := s.newOffer(guest.SDP)
	for _, server := range guest.Servers {
		offer.Servers = append(offer.Servers, webrtc.ICEServer{URLs: server.URLs, Username: server.Username, Credential: server.Credential})
	}
	slot, err := s.slots.take(caller)
	if err != nil {
		return uplink.Visit{}, err
	}
	answer, err := s.startPeer(ctx, slot, offer)
	if errors.Is(err, peer.ErrBadOffer) {
		return uplink.Visit{}, fmt.Errorf("%w: %w", uplink.ErrBadOffer, err)
	}
	if err != nil {
		return uplink.Visit{}, err
	}
	end := func(revoked bool) {
		if revoked {
			slot.evict(wire.Revoked)
		} else {
			slot.evict(wire.HubLost)
		}
	}
	return uplink.Visit{SDP: answer, Over: slot.ctx.Done(), End: end}, nil
}
