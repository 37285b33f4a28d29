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
	// OrderConnect brings a Guest, and gets an Answer.
	OrderConnect = "connect"
	// OrderConnectGroups is OrderConnect for a Guest who is limited to groups. A gateway that would ignore the limit drops
	// the order, even if it has just taken the place of one whose Beat said TakesGroups.
	OrderConnectGroups = "connect_groups"
)

// Order is a message from a hub to a site. It is not stored, so a site that is away misses it.
type Order struct {
	Type    string       `json:"type"`
	Grants  []string     `json:"grants,omitempty"`
	Guest   *Guest       `json:"guest,omitempty"`
	Command *Command     `json:"command,omitempty"`
	Config  *ConfigOrder `json:"config,omitempty"`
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
// A gateway ignores a limit that it does not know. That does no harm to Devices, which limits reports, since no guest
// can send one. Groups has an order of its own. A user with any other limit would lose it there, and so is sent nowhere.
func GuestScope(atHub tokens.Scope, site string) (scope tokens.Scope, allowed bool) {
	scope, allowed = atHub.AtSite(site)
	known := scope.Equal(tokens.Scope{Role: scope.Role, Devices: scope.Devices, Groups: scope.Groups})
	if !allowed || !known {
		return tokens.Scope{}, false
	}
	return scope, true
}

// Order gives the one that brings the guest.
func (g *Guest) Order() Order {
	if g.LimitedToGroups() {
		return Order{Type: OrderConnectGroups, Guest: g}
	}
	return Order{Type: OrderConnect, Guest: g}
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
