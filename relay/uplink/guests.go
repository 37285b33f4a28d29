package uplink

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

// Guest is a hub's user with an offer. By the time that Admit sees it, its Role is capped and its Actor is marked as the hub's.
type Guest = backhaul.Guest

// Visit is a guest's connection.
type Visit struct {
	// SDP is the answer.
	SDP string
	// Over is closed once the connection has ended.
	Over <-chan struct{}
	// End closes it: for good if revoked, and otherwise because the hub no longer vouches for it.
	End func(revoked bool)
}

// ErrBadOffer marks an error from Admit as the guest's fault.
var ErrBadOffer = errors.New("bad offer")

const (
	maxGrantBytes   = 128
	maxAddressBytes = 64
	maxServers      = 16
)

func (u *Uplink) admit(ctx context.Context, guest *Guest) backhaul.Answer {
	switch {
	case u.options.Admit == nil:
		return backhaul.Answer{Error: "it admits no users of the hub"}
	case guest == nil || guest.Grant == "" || len(guest.Grant) > maxGrantBytes || len(guest.Address) > maxAddressBytes ||
		len(guest.Servers) > maxServers || !guest.Role.Includes(tokens.Viewer) ||
		tokens.Token{Name: guest.Actor, Scope: tokens.Scope{Role: guest.Role}}.Check() != nil:
		return backhaul.Answer{Error: "the hub's request is malformed"}
	case len(u.visits.grants()) >= backhaul.MaxGrants-maxAnswering:
		return backhaul.Answer{Error: "too many of the hub's users are connected"}
	}
	if !u.options.MaxRole.Includes(guest.Role) {
		guest.Role = u.options.MaxRole
	}
	if !strings.HasSuffix(guest.Actor, tokens.HubSuffix) {
		guest.Actor = tokens.AtHub(guest.Actor)
	}
	visit, err := u.options.Admit(ctx, *guest)
	if err != nil {
		return backhaul.Answer{Error: err.Error(), BadOffer: errors.Is(err, ErrBadOffer)}
	}
	u.visits.add(guest.Grant, visit)
	u.options.Log.Info("admitted a user of the hub", "audit", true, "actor", guest.Actor, "role", guest.Role, "address", guest.Address)
	return backhaul.Answer{SDP: visit.SDP}
}

func (u *Uplink) reply(conn Link, to *nats.Msg, answer backhaul.Answer) {
	if strings.HasPrefix(to.Reply, u.subjects.Reply(u.options.Site)) {
		_ = conn.Publish(to.Reply, backhaul.Encode(answer)) // the hub times out, and the peer with it
	}
}

// visits holds each guest on a lease, so that a revocation takes effect even if no word of it arrives.
type visits struct {
	mu      sync.Mutex
	byGrant map[string]*lease
}

type lease struct {
	renewed time.Time
	visits  []Visit
}

func (v *visits) add(grant string, visit Visit) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.byGrant == nil {
		v.byGrant = map[string]*lease{}
	}
	if v.byGrant[grant] == nil {
		v.byGrant[grant] = &lease{}
	}
	held := v.byGrant[grant]
	held.renewed, held.visits = time.Now(), append(held.visits, visit)
}

func (v *visits) grants() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Collect(maps.Keys(v.byGrant))
}

func (v *visits) renew(grants []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, grant := range grants {
		if held := v.byGrant[grant]; held != nil {
			held.renewed = time.Now()
		}
	}
}

func (v *visits) revoke(grants []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, grant := range grants {
		v.end(grant, true)
	}
}

func (v *visits) expire() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for grant, held := range v.byGrant {
		held.visits = slices.DeleteFunc(held.visits, isOver)
		if len(held.visits) == 0 || time.Since(held.renewed) >= backhaul.GrantLease {
			v.end(grant, false)
		}
	}
}

func (v *visits) end(grant string, revoked bool) {
	if held := v.byGrant[grant]; held != nil {
		for _, visit := range held.visits {
			visit.End(revoked)
		}
		delete(v.byGrant, grant)
	}
}

func isOver(visit Visit) bool {
	select {
	case <-visit.Over:
		return true
	default:
		return false
	}
}
