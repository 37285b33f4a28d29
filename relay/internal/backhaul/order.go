package backhaul

import (
	"time"

	"siterelay/relay/tokens"
)

// GrantLease is how long a guest's session outlives its hub's last renewal.
const GrantLease = 30 * time.Second

// The types of Order.
const (
	// OrderPing asks for a Beat now.
	OrderPing = "ping"
	// OrderResync asks for a snapshot.
	OrderResync = "resync"
	// OrderDuplicate tells a gateway that another uses its site's name.
	OrderDuplicate = "rival"
	// OrderRenew lets the sessions of Grants go on for another GrantLease.
	OrderRenew = "renew"
	// OrderRevoke ends the sessions of Grants.
	OrderRevoke = "revoke"
	// OrderConnect brings a Guest, and is the only order that gets an Answer.
	OrderConnect = "connect"
)

// Order is a message from a hub to a site. It is not stored, so a site that is away misses it.
type Order struct {
	Type   string   `json:"type"`
	Grants []string `json:"grants,omitempty"`
	Guest  *Guest   `json:"guest,omitempty"`
}

// Guest is a hub's user who wants to connect to a site.
type Guest struct {
	// Grant stands for the user's token, and means nothing to the site.
	Grant string `json:"grant"`
	Actor string `json:"actor"`
	// Scope comes from GuestScope.
	tokens.Scope
	// Address is where the user connected to the hub from, for the site's audit log.
	Address string      `json:"address"`
	SDP     string      `json:"sdp"`
	Servers []ICEServer `json:"ice_servers,omitempty"`
}

// GuestScope gives a hub user's whole scope as it applies at a site, and whether the user may be sent there at all.
//
// A gateway of the first release reads only the role, and ignores every limit. That does no harm to Devices, which
// limits reports, since no guest can send one. A user with any other limit would lose it there, and so is sent nowhere.
func GuestScope(atHub tokens.Scope, site string) (scope tokens.Scope, allowed bool) {
	scope, allowed = atHub.AtSite(site)
	safeOnAnyGateway := scope.Equal(tokens.Scope{Role: scope.Role, Devices: scope.Devices})
	if !allowed || !safeOnAnyGateway {
		return tokens.Scope{}, false
	}
	return scope, true
}

// ICEServer is a STUN or TURN server, in the shape that a browser takes.
type ICEServer struct {
	URLs       []string `json:"urls"`
	Username   string   `json:"username,omitempty"`
	Credential string   `json:"credential,omitempty"`
}

// Answer replies to OrderConnect, with an SDP or else the reason for none.
type Answer struct {
	SDP   string `json:"sdp,omitempty"`
	Error string `json:"error,omitempty"`
	// BadOffer means that the same offer would fail again.
	BadOffer bool `json:"bad_offer,omitempty"`
}
