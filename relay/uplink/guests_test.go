package uplink

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

func request(grant, actor string, role tokens.Role) *backhaul.Guest {
	return &backhaul.Guest{Grant: grant, Actor: actor, Scope: tokens.Scope{Role: role}}
}

func TestAGuestIsMarkedAsTheHubsOnceWhateverTheHubSends(t *testing.T) {
	u := New(Options{Relay: openRelay(t), Site: "shop", Admit: func(_ context.Context, guest Guest) (Visit, error) {
		return Visit{SDP: guest.Actor}, nil
	}})
	for sent, want := range map[string]string{"ana": "ana@hub", "ana@hub": "ana@hub", "local": "local@hub"} {
		if got := u.admit(t.Context(), request("g", sent, tokens.Viewer)).SDP; got != want {
			t.Errorf("%q acts as %q, want %q", sent, got, want)
		}
	}
}

func TestS14AGuestsRoleIsCappedAndAMalformedOneRefused(t *testing.T) {
	u := New(Options{Relay: openRelay(t), Site: "shop", MaxRole: tokens.Operator, Admit: func(_ context.Context, guest Guest) (Visit, error) {
		return Visit{SDP: string(guest.Role)}, nil
	}})
	for role, want := range map[tokens.Role]string{"viewer": "viewer", "operator": "operator", "admin": "operator", "device": "", "root": "", "": ""} {
		if got := u.admit(t.Context(), request("g", "sam", role)).SDP; got != want {
			t.Errorf("%q was admitted as %q, want %q", role, got, want)
		}
	}
	for _, guest := range []*backhaul.Guest{nil, request("", "sam", "viewer"), request("g", "", "viewer"), request("g", "a\x1b[2J", "viewer")} {
		if answer := u.admit(t.Context(), guest); answer.SDP != "" || answer.Error == "" {
			t.Errorf("%v got %v", guest, answer)
		}
	}
}

func TestAGuestKeepsTheirLimitsFromTheHubToAdmit(t *testing.T) {
	var admitted tokens.Scope
	u := New(Options{Relay: openRelay(t), Site: "shop", MaxRole: tokens.Admin, Admit: func(_ context.Context, guest Guest) (Visit, error) {
		admitted = guest.Scope
		return Visit{}, nil
	}})
	scope, _ := backhaul.GuestScope(tokens.Scope{Role: tokens.Admin, Devices: []string{"till-*"}, Sites: []string{"sh*"}}, "shop")
	received, err := backhaul.Parse[backhaul.Guest](backhaul.Encode(backhaul.Guest{Grant: "g", Actor: "sam", Scope: scope}))
	if err != nil {
		t.Fatal(err)
	}
	u.admit(t.Context(), &received)
	if want := (tokens.Scope{Role: tokens.Admin, Devices: []string{"till-*"}}); !admitted.Equal(want) {
		t.Errorf("admitted with %+v, want %+v", admitted, want)
	}
}

func TestS14AVisitEndsWhenTheHubStopsRenewingItsGrant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan string, 10)
		u := New(Options{Relay: openRelay(t), Site: "shop", Admit: func(_ context.Context, guest Guest) (Visit, error) {
			return Visit{SDP: "answer", End: func(revoked bool) { ended <- fmt.Sprint(guest.Actor, " ", revoked) }}, nil
		}})
		go u.runTimers(t.Context())
		for _, name := range []string{"forgotten", "renewed", "revoked"} {
			u.admit(t.Context(), request(name, name, tokens.Viewer))
		}
		began := time.Now()
		expect := func(want string, after time.Duration) {
			t.Helper()
			got := <-ended
			if took := time.Since(began); got != want || took < after || took > after+time.Second {
				t.Errorf("%s ended after %s, want %s after %s", got, took, want, after)
			}
		}
		u.grants.revoke([]string{"revoked", "unknown"})
		expect("revoked@hub true", 0)
		advance(20 * time.Second)
		u.grants.renew([]string{"renewed", "revoked"})
		expect("forgotten@hub false", backhaul.GrantLease)
		expect("renewed@hub false", 20*time.Second+backhaul.GrantLease)
		if held := u.grants.list(); len(held) != 0 {
			t.Errorf("still holds %v", held)
		}
	})
}
