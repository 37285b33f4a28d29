package tokens

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func created(s *Store, token Token) Token {
	token, _, _ = s.Find(Hash(must(s.Create(token))))
	return token
}

// join has inviter invite a guest, who signs in.
func join(s *Store, inviter Token, name string, role Role, anotherDevice bool) (Token, error) {
	code, err := s.Invite(inviter, &Invitation{Token: Token{Name: name, Scope: Scope{Role: role}}, AnotherDevice: anotherDevice, Expires: time.Now().Add(DefaultInvitation)})
	if err != nil {
		return Token{}, err
	}
	_, used, err := s.Redeem(code)
	return used.Token, err
}

func working(s *Store) string {
	var names []string
	for _, token := range must(s.List()) {
		if _, found, _ := s.Find(token.Hash); found {
			names = append(names, token.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func expectWorking(t *testing.T, s *Store, want string) {
	t.Helper()
	if got := working(s); got != want {
		t.Errorf("these work: %q, want %q", got, want)
	}
}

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
		// Two who vouch for each other do not keep each other in.
		must(join(s, helper, "deputy", Admin, true))
		must(join(s, helper, "desk", Operator, false))
		if done := must(s.End(Revocation{Name: "leaver", KeepInvited: keep})); len(done.Invited) != 5-len(strings.Fields(want)) {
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
	must(0, Open(s.dir).Revoke("other"))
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

func TestS18NobodyTakesAnothersName(t *testing.T) {
	s := Open(t.TempDir())
	chief := created(s, Token{Name: "chief", Scope: Scope{Role: Admin}})
	regional := created(s, Token{Name: "regional", Scope: Scope{Role: Admin, Sites: []string{"north-*"}}})
	brief := created(s, Token{Name: "brief", Scope: Scope{Role: Admin}, Expires: time.Now().Add(time.Hour)})
	created(s, Token{Name: "Zoë Bell", Scope: Scope{Role: Operator, Sites: []string{"north-1"}}})
	must(invite(s, "expected"))
	for _, c := range []struct {
		by      Token
		name    string
		another bool
		want    error
	}{
		{regional, "chief", true, ErrOutranked},
		{regional, "ＣＨＩ\u200dＥＦ", true, ErrOutranked},
		{regional, "expected", true, ErrOutranked},
		{brief, "Zoë Bell", true, ErrOutranked},
		{chief, "ZOE\u0308  BELL", false, ErrNameInUse},
		{chief, "expected", false, ErrNameInUse},
		{regional, "zoë bell", true, nil},
		{regional, "regional", false, nil},
	} {
		if _, err := join(s, c.by, c.name, Viewer, c.another); !errors.Is(err, c.want) {
			t.Errorf("%s invites %q: %v, want %v", c.by.Name, c.name, err, c.want)
		}
	}
	if _, _, err := s.Mint(regional, "Chief", time.Minute); !errors.Is(err, ErrOutranked) {
		t.Errorf("minting as the chief: %v", err)
	}
	for range 2 {
		must(s.Invite(regional, &Invitation{Token: Token{Name: "next", Scope: Scope{Role: Viewer}}, Expires: time.Now().Add(time.Hour)}))
	}
	if _, err := s.Create(Token{Name: "Next", Scope: Scope{Role: Admin}}); !errors.Is(err, ErrExists) {
		t.Errorf("a name that a regional admin has a link for: %v", err)
	}
	created(s, Token{Name: "expected", Scope: Scope{Role: Admin}})
}

func TestNoTokenActsUnderAReservedName(t *testing.T) {
	s := Open(t.TempDir())
	for _, name := range []string{"local", "Local", "ana@hub", "ana＠HUB"} {
		_, createErr := s.Create(Token{Name: name, Scope: Scope{Role: Viewer}})
		_, inviteErr := invite(s, name)
		_, _, mintErr := s.Mint(Token{Name: "boss", Scope: Scope{Role: Admin}}, name, time.Minute)
		s.Declare([]Token{{Name: name, Scope: Scope{Role: Viewer}, Hash: "declared"}})
		if declared, _, _ := s.Find("declared"); createErr == nil || inviteErr == nil || mintErr == nil || declared.Name != name+" (token)" {
			t.Errorf("%q: %v, %v, %v, and from the config %q", name, createErr, inviteErr, mintErr, declared.Name)
		}
	}
}

func TestANameAtAHubIsValidReservedAndItsOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stem := rapid.StringOfN(rapid.SampledFrom([]rune("aé語")), 15, maxName-1, -1).Draw(t, "name")
		a, b := AtHub(stem+"1"), AtHub(stem+"2")
		if a == b || len(a) > maxHubNameBytes || !isReserved(a) || !utf8.ValidString(a) || (Token{Name: a, Scope: Scope{Role: Viewer}}).Check() != nil {
			t.Fatalf("%q and %q", a, b)
		}
	})
}

func TestRevokingAnInviterInTheConfigNeverSeemsToHaveWorked(t *testing.T) {
	s := Open(t.TempDir())
	fleet := Token{Name: "fleet", Scope: Scope{Role: Admin}, Hash: Hash("declared")}
	s.Declare([]Token{fleet})
	must(join(s, fleet, "desk", Operator, false))
	for _, keep := range []bool{false, true} {
		// This command cannot read the config.
		if _, err := Open(s.dir).End(Revocation{Name: "fleet", KeepInvited: keep}); !errors.Is(err, ErrNotFound) {
			t.Errorf("keeping the invited %v: %v", keep, err)
		}
		expectWorking(t, s, "desk fleet")
	}
	s.Declare(nil)
	expectWorking(t, s, "desk")
}

func TestASlowClockSilencesNoSender(t *testing.T) {
	s := Open(t.TempDir())
	till := must(s.Create(Token{Name: "till", Scope: Scope{Role: Device}, Expires: time.Now().Add(time.Hour)}))
	// A bubble's clock starts in 2000.
	synctest.Test(t, func(t *testing.T) {
		if !admits(s, till) {
			t.Error("its devices would be called silent")
		}
	})
}

func TestS18ASlowClockRevivesNothing(t *testing.T) {
	s := Open(t.TempDir())
	expired, lasting := must(s.Create(Token{Name: "old", Scope: Scope{Role: Viewer}, Expires: time.Now()})), must(s.Create(Token{Name: "desk", Scope: Scope{Role: Viewer}}))
	s.Declare([]Token{{Name: "fleet", Scope: Scope{Role: Viewer}, Hash: Hash("declared"), Expires: time.Now()}})
	code := must(invite(s, "relief"))
	// A bubble's clock starts in 2000.
	synctest.Test(t, func(t *testing.T) {
		for _, secret := range []string{expired, "declared"} {
			if _, found, err := s.Find(Hash(secret)); found || !errors.Is(err, ErrClock) {
				t.Errorf("an expired token: found %v, %v", found, err)
			}
		}
		if _, _, err := s.Redeem(code); !errors.Is(err, ErrClock) || !admits(s, lasting) {
			t.Errorf("an invitation: %v; a token with no end: %v", err, admits(s, lasting))
		}
	})
}
