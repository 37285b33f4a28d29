package tokens

import (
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
	done := must(s.End(Revocation{Name: "boss"}))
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
