package tokens

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestS18AGuestEndsWhenTheirInviterExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := Open(t.TempDir())
		brief := created(s, Token{Name: "brief", Scope: Scope{Role: Admin}, Expires: time.Now().Add(time.Hour)})
		must(join(s, must(join(s, brief, "deputy", Admin, false)), "desk", Operator, false))
		must(join(s, brief, "BRIEF", Viewer, false))
		advance(time.Hour - time.Second)
		expectWorking(t, s, "brief brief deputy desk")
		advance(time.Second)
		created(s, Token{Name: "brief", Scope: Scope{Role: Admin}})
		expectWorking(t, s, "brief")
	})
}

func TestS18GuestsEndWithTheirInviterUnlessKept(t *testing.T) {
	for keep, want := range map[bool]string{false: "boss", true: "boss deputy deputy desk helper"} {
		s := Open(t.TempDir())
		boss := created(s, Token{Name: "boss", Scope: Scope{Role: Admin}})
		leaver := must(join(s, boss, "Leaver", Admin, false))
		deputy := must(join(s, leaver, "deputy", Admin, false))
		helper := must(join(s, deputy, "helper", Admin, false))
		// Two who invited each other do not keep each other in.
		must(join(s, helper, "deputy", Admin, true))
		must(join(s, helper, "desk", Operator, false))
		if done := must(s.Revoke(Revocation{Name: "leaver", KeepInvited: keep})); len(done.Invited) != 5-len(strings.Fields(want)) {
			t.Errorf("it names %v as ended", done.Invited)
		}
		if _, err := join(s, leaver, "Leaver", Admin, true); !errors.Is(err, ErrEnded) {
			t.Errorf("a request that began before the revocation: %v", err)
		}
		expectWorking(t, s, want)
	}
}

func TestS18GuestsFollowAnInviterInTheConfig(t *testing.T) {
	s := Open(t.TempDir())
	fleet := Token{Name: "fleet", Scope: Scope{Role: Admin, Sites: []string{"north-1"}}, Hash: Hash("old")}
	s.Declare([]Token{fleet})
	desk := must(join(s, fleet, "desk", Operator, false))
	code := must(s.Invite(fleet, &Invitation{Token: Token{Name: "late", Scope: Scope{Role: Viewer}}, Expires: time.Now().Add(time.Hour)}))
	// A command that cannot read the config must not take the guest for an orphan.
	created(s, Token{Name: "other", Scope: Scope{Role: Viewer}})
	must(Open(s.dir).Revoke(Revocation{Name: "other"}))
	end := time.Now().Add(time.Minute)
	s.Declare([]Token{{Name: "fleet", Scope: Scope{Role: Admin, Sites: []string{"north-*"}}, Hash: Hash("new"), Expires: end}})
	if now, found, _ := s.Find(desk.Hash); !found || !now.Expires.Equal(end) {
		t.Errorf("with a new secret, more sites and an expiry: %v, %+v", found, now)
	}
	for _, declared := range [][]Token{nil, {{Name: "fleet", Scope: Scope{Role: Operator}}}, {{Name: "fleet", Scope: Scope{Role: Admin, Sites: []string{"south"}}}}} {
		s.Declare(declared)
		_, found, _ := s.Find(desk.Hash)
		if _, _, err := s.Redeem(code); found || !errors.Is(err, ErrNoInvitation) {
			t.Errorf("with %v: found %v, %v", declared, found, err)
		}
	}
}

func TestRevokingAnInviterInTheConfigNeverSeemsToHaveWorked(t *testing.T) {
	s := Open(t.TempDir())
	fleet := Token{Name: "fleet", Scope: Scope{Role: Admin}, Hash: Hash("declared")}
	s.Declare([]Token{fleet})
	must(join(s, fleet, "desk", Operator, false))
	for _, keep := range []bool{false, true} {
		// This command cannot read the config.
		if _, err := Open(s.dir).Revoke(Revocation{Name: "fleet", KeepInvited: keep}); !errors.Is(err, ErrNotFound) {
			t.Errorf("keeping the invited %v: %v", keep, err)
		}
		expectWorking(t, s, "desk fleet")
	}
	s.Declare(nil)
	expectWorking(t, s, "desk")
}
