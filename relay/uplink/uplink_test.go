package uplink

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/relay"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

func openRelay(t *testing.T) *relay.Relay {
	r, err := relay.Open(relay.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func TestS14AVisitEndsWhenTheHubStopsVouching(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan string, 10)
		u := New(Options{Relay: openRelay(t), Site: "shop", Admit: func(_ context.Context, guest Guest) (Visit, error) {
			return Visit{SDP: "answer", End: func(revoked bool) { ended <- fmt.Sprint(guest.Actor, " ", revoked) }}, nil
		}})
		go u.watch(t.Context())
		for _, name := range []string{"forgotten", "renewed", "revoked"} {
			u.admit(t.Context(), &Guest{Grant: name, Actor: name, Role: tokens.Viewer})
		}
		began := time.Now()
		expect := func(want string, after time.Duration) {
			t.Helper()
			if got, took := <-ended, time.Since(began); got != want || took < after || took > after+time.Second {
				t.Errorf("%s ended after %s, want %s after %s", got, took, want, after)
			}
		}
		u.visits.revoke([]string{"revoked", "unknown"})
		expect("revoked@hub true", 0)
		time.Sleep(20 * time.Second)
		u.visits.renew([]string{"renewed", "revoked"})
		expect("forgotten@hub false", backhaul.GrantLease)
		expect("renewed@hub false", 20*time.Second+backhaul.GrantLease)
		if held := u.visits.grants(); len(held) != 0 {
			t.Errorf("still holds %v", held)
		}
	})
}

func TestS14AGuestsRoleIsCappedAndAMalformedOneRefused(t *testing.T) {
	u := New(Options{Relay: openRelay(t), Site: "shop", MaxRole: tokens.Operator, Admit: func(_ context.Context, guest Guest) (Visit, error) {
		return Visit{SDP: string(guest.Role)}, nil
	}})
	for role, want := range map[tokens.Role]string{"viewer": "viewer", "operator": "operator", "admin": "operator", "device": "", "root": "", "": ""} {
		if got := u.admit(t.Context(), &Guest{Grant: "g", Actor: "sam", Role: role}).SDP; got != want {
			t.Errorf("%q was admitted as %q, want %q", role, got, want)
		}
	}
	for _, guest := range []*Guest{nil, {Actor: "sam", Role: "viewer"}, {Grant: "g", Role: "viewer"}, {Grant: "g", Actor: "a\x1b[2J", Role: "viewer"}} {
		if answer := u.admit(t.Context(), guest); answer.SDP != "" || answer.Error == "" {
			t.Errorf("%v got %v", guest, answer)
		}
	}
}

func TestTheCursorIsStoredOnlyWhenItMovesAndHoldsOnlyForItsSite(t *testing.T) {
	r := openRelay(t)
	if _, err := r.Report(t.Context(), []relay.Report{{Device: "till", State: "online"}}); err != nil {
		t.Fatal(err)
	}
	u := New(Options{Relay: r, Site: "shop"})
	if u.save(); r.Checkpoint(checkpointName) != nil {
		t.Error("a cursor was stored before any acknowledgement")
	}
	u.following = true
	u.acked.Store(1)
	u.save()
	for site, want := range map[string]string{"shop": backhaul.Start, "renamed": backhaul.Snapshot} {
		if got := New(Options{Relay: r, Site: site}).opening; got != want {
			t.Errorf("%s opens with a %s, want a %s", site, got, want)
		}
	}
	if err := r.SaveCheckpoint(t.Context(), checkpointName, nil); err != nil {
		t.Fatal(err)
	}
	if u.save(); r.Checkpoint(checkpointName) != nil {
		t.Error("an idle uplink wrote its cursor again")
	}
}

func TestALongOutageIsANoticeThatLeavesStateLive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := openRelay(t)
		u := New(Options{Relay: r, Site: "shop"})
		go u.watch(t.Context())
		expect := func(after time.Duration, want bool) {
			t.Helper()
			time.Sleep(after)
			if got := fmt.Sprint(r.Notices()); strings.Contains(got, "cannot reach the hub") != want || strings.Contains(got, "true") {
				t.Errorf("the notices are %s", got)
			}
		}
		u.health.failed(context.DeadlineExceeded)
		expect(noticeAfter/2, false)
		expect(noticeAfter, true)
		u.health.stored()
		expect(2*time.Second, false)
	})
}
