package tokens

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestSigningOutEndsOnlyThatBrowsersToken(t *testing.T) {
	s := Open(t.TempDir())
	shared := created(s, Token{Name: "wall", Scope: Scope{Role: Viewer}})
	phone := must(join(s, Local(), "sam", Admin, true))
	laptop := must(join(s, Local(), "sam", Admin, true))
	mintedSecret, minted, _ := s.Mint(phone, "page", time.Hour)
	for _, token := range []Token{shared, minted, Local()} {
		if must(s.SignOut(token)) {
			t.Errorf("%s was ended", token.Name)
		}
	}
	if !must(s.SignOut(phone)) || admits(s, mintedSecret) {
		t.Error("the phone's token, or what it minted, goes on")
	}
	expectWorking(t, Open(s.dir), "sam wall")
	must(s.SignOut(laptop))
	if strings.Contains(fileOf(s), "sam") {
		t.Errorf("the file keeps a record that nobody needs: %s", fileOf(s))
	}
}

func TestS18GuestsOutliveTheirInvitersSignOutButNotARevocation(t *testing.T) {
	s := Open(t.TempDir())
	var code string
	for _, guest := range []string{"desk", "till"} {
		boss := must(join(s, Local(), "Boss", Admin, true))
		must(join(s, boss, guest, Operator, false))
		code = must(s.Invite(boss, &Invitation{Token: Token{Name: "late", Scope: Scope{Role: Viewer}}, Expires: time.Now().Add(time.Hour)}))
		must(s.SignOut(boss))
		if _, found, _ := s.Find(boss.Hash); found {
			t.Error("the inviter's token still works")
		}
	}
	if _, _, err := s.Redeem(code); err != nil {
		t.Errorf("an open invitation: %v", err)
	}
	expectWorking(t, Open(s.dir), "desk late till")
	if records := strings.Count(fileOf(s), "signed_out"); records != 1 {
		t.Errorf("%d records of one inviter", records)
	}
	done := must(s.Revoke(Revocation{Name: "boss"}))
	if len(done.Invited) != 3 || !slices.Equal(done.Names, []string{"Boss"}) {
		t.Errorf("revoking did %+v", done)
	}
	expectWorking(t, s, "")
}

// That release did not record whether a token came from an invitation, so each may be shared.
func TestNoTokenOfTheFirstReleaseIsSignedOut(t *testing.T) {
	s := Open(t.TempDir())
	overwrite(s, string(must(os.ReadFile("testdata/format-1.json"))))
	for _, token := range must(s.List()) {
		if must(s.SignOut(token)) {
			t.Errorf("%s was ended", token.Name)
		}
	}
}

// A new token of the name would back the guests too, and one in another spelling would take a revocation meant for them.
func TestASignedOutInvitersNameIsTakenUntilItIsRevoked(t *testing.T) {
	s := Open(t.TempDir())
	boss := must(join(s, Local(), "Boss", Admin, false))
	must(join(s, boss, "desk", Operator, false))
	must(s.SignOut(boss))
	for _, name := range []string{"Boss", "boss"} {
		if _, err := s.Create(Token{Name: name, Scope: Scope{Role: Admin}}); !errors.Is(err, ErrExists) {
			t.Errorf("creating %s gave %v", name, err)
		}
	}
	must(s.Revoke(Revocation{Name: "boss", KeepInvited: true}))
	created(s, Token{Name: "boss", Scope: Scope{Role: Admin}})
	expectWorking(t, s, "boss desk")
}

func TestSigningOutFreesTheNamesThatNobodyDependsOn(t *testing.T) {
	s := Open(t.TempDir())
	owner := must(join(s, Local(), "owner", Admin, false))
	manager := must(join(s, owner, "manager", Admin, false))
	desk := must(join(s, manager, "desk", Operator, false))
	// With this, the owner and the manager each back the other.
	ownersPhone := must(join(s, manager, "owner", Admin, true))
	for _, token := range []Token{owner, manager, ownersPhone} {
		must(s.SignOut(token))
		if _, works, _ := s.Find(desk.Hash); !works {
			t.Fatalf("the desk ended when %s signed out", token.Name)
		}
	}
	must(s.SignOut(desk))
	if file := fileOf(s); strings.Contains(file, "signed_out") {
		t.Errorf("the file keeps records that nobody needs: %s", file)
	}
}
