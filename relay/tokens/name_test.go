package tokens

import (
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestNames(t *testing.T) {
	s := Open(t.TempDir())
	s.Declare([]Token{{Name: "prometheus", Scope: Scope{Role: Viewer}, Hash: Hash("declared")}})
	must(s.Create(Token{Name: "till", Scope: Scope{Role: Device}}))
	must(s.Create(Token{Name: "Desk", Scope: Scope{Role: Operator}}))
	if _, used, err := s.Redeem(" " + strings.ToUpper(must(invite(s, "desk")))); err != nil || used.Token.Name != "Desk" {
		t.Errorf("a second device is %q, %v", used.Token.Name, err)
	}
	for _, name := range []string{"till", "prometheus"} {
		_, inviteErr := invite(s, name)
		if _, err := s.Create(Token{Name: name, Scope: Scope{Role: Viewer}}); !errors.Is(err, ErrExists) || !errors.Is(inviteErr, ErrExists) {
			t.Errorf("%s again: %v, %v", name, err, inviteErr)
		}
	}
	if _, err := s.Revoke(Revocation{Name: "prometheus"}); err == nil || !strings.Contains(err.Error(), "config") || !admits(s, "declared") {
		t.Errorf("revoking a declared token: %v", err)
	}
	if _, err := s.Revoke(Revocation{Name: "nobody"}); !errors.Is(err, ErrNotFound) {
		t.Errorf("revoking nobody: %v", err)
	}
	for _, name := range []string{"", " a", "a\n", "a\x1b[2J", "a\u202e", "\xff", strings.Repeat("x", 65)} {
		if _, err := invite(s, name); err == nil {
			t.Errorf("%q is taken as a name", name)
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
