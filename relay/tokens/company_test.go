package tokens

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func granting(scope Scope) CompanyRule {
	return func(who Company) (Scope, time.Time, bool) { return scope, who.At.Add(time.Hour), scope.Role != "" }
}

func companyStore(t *testing.T) *Store {
	s := Open(t.TempDir())
	s.SetCompanyRule(granting(Scope{Role: Admin}))
	return s
}

func companyCode(s *Store, subject string, name CompanyName) string {
	code, _, err := s.AdmitCompany(Company{Provider: "p", Subject: subject, At: time.Now()}, name)
	return must(code, err)
}

func companyToken(s *Store, subject, address string) Token {
	_, used, err := s.Redeem(companyCode(s, subject, CompanyName{address, true}))
	return must(used, err).Token
}

func TestNothingOutlivesACompanySignIn(t *testing.T) {
	for name, end := range map[string]func(*Store){
		"its time":  func(*Store) { advance(time.Hour) },
		"its grant": func(s *Store) { s.SetCompanyRule(granting(Scope{})) },
	} {
		synctest.Test(t, func(t *testing.T) {
			s := companyStore(t)
			created(s, Token{Name: "boss", Scope: Scope{Role: Admin}})
			ana := companyToken(s, "1", "ana")
			guest := must(join(s, ana, "guest", Admin, false))
			must(join(s, guest, "guest", Admin, true))
			must(join(s, guest, "their guest", Viewer, false))
			minted, _, _ := s.Mint(guest, "page", 24*time.Hour)
			must(s.Invite(guest, &Invitation{Token: Token{Name: "later", Scope: Scope{Role: Viewer}}, Expires: time.Now().Add(DefaultInvitation)}))
			must(s.Remove(Request{Asker: ana, Name: ana.Name}, true))
			must(s.Change(Request{Asker: guest, Name: "their guest"}, Rights{Role: Admin}))
			companyCode(s, "2", CompanyName{})
			expectWorking(t, s, "boss guest guest their guest")

			end(s)
			expectWorking(t, s, "boss")
			must(0, s.Tidy())
			if file := fileOf(s); admits(s, minted) || strings.Contains(file, "company") || !strings.Contains(file, `"format": 1`) {
				t.Errorf("after %s: minted works: %v, in %s", name, admits(s, minted), file)
			}
		})
	}
}

func TestACompanyNameIsNobodyElses(t *testing.T) {
	s := companyStore(t)
	s.Declare([]Token{{Name: "Old (Company)", Scope: Scope{Role: Admin}, Hash: "h"}})
	subjects := map[string]bool{}
	for i, text := range []string{"ana@x", "ana@x", "ANA@x", "old", "local", "bo@hub", "", "a\nb\u202e\xff", strings.Repeat("é", 200), "ana@x (company)"} {
		subject := string(rune('a' + i))
		name := companyToken(s, subject, text).Name
		if subjects[nameKey(name)] || s.isDeclared(name) || isReserved(name) || CheckName(name) != nil {
			t.Errorf("%q becomes %q", text, name)
		}
		subjects[nameKey(name)] = true
		if again := companyToken(s, subject, "renamed").Name; again != name {
			t.Errorf("%q is %q in a second browser", name, again)
		}
		if _, err := invite(s, strings.ToUpper(name)); err == nil {
			t.Errorf("%q can be invited", name)
		}
	}
	if chosen := must(s.FindInvitation(companyCode(s, "z", CompanyName{Text: "boss@x"}))).Token.Name; chosen == "boss@x (company)" {
		t.Error("a name that anyone can choose passes for a verified address")
	}
	must(invite(s, "Acme (company car)"))
}

func TestOnePersonCannotFillTheFile(t *testing.T) {
	t.Parallel()
	s := companyStore(t)
	companyToken(s, "2", "bo")
	oldest := companyToken(s, "1", "ana")
	for range maxCompanyBrowsers {
		companyToken(s, "1", "ana")
	}
	for range maxCompanyCodes + 1 {
		companyCode(s, "1", CompanyName{})
	}
	_, works, _ := s.Find(oldest.Hash)
	if tokens, codes := len(must(s.List())), len(must(s.Invitations())); works || tokens != maxCompanyBrowsers+1 || codes != maxCompanyCodes {
		t.Errorf("the oldest works: %v, with %d tokens and %d codes", works, tokens, codes)
	}
}

func TestACompanyPersonIsChangedOnlyByGrants(t *testing.T) {
	s := companyStore(t)
	ana := companyToken(s, "1", "ana")
	if _, err := s.Change(Request{Asker: Local(), Name: ana.Name}, Rights{Role: Viewer}); !errors.Is(err, ErrUnchangeable) {
		t.Error(err)
	}
	// A command has no rule, and must leave the sign-in as it is.
	must(invite(Open(s.dir), "bo"))
	expectWorking(t, s, "ana (company)")
	narrow := Scope{Role: Viewer, Groups: []string{"Deli"}}
	s.SetCompanyRule(granting(narrow))
	must(0, s.Tidy())
	if stored, _, _ := Open(s.dir).Find(ana.Hash); !stored.Equal(narrow) {
		t.Errorf("the file has %v", stored.Scope)
	}
}

func TestARuleLeavesNoMoreThanWasHeldAndIsGranted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	limits := [][]string{nil, {"*"}, {"a*"}, {"a1"}, {"a1", "b"}, {"b"}}
	scope := func() Scope {
		return Scope{Role: Roles()[random.IntN(3)], Sites: limits[random.IntN(len(limits))], Groups: limits[random.IntN(len(limits))]}
	}
	for range 2000 {
		held, granted := scope(), scope()
		after, stays := granting(granted).apply(Token{Scope: held, Company: &Company{At: time.Now()}})
		if stays && (!after.within(held) || !after.within(granted)) || (!stays && (held.within(granted) || granted.within(held))) {
			t.Fatalf("%v under %v: %v, stays: %v", held, granted, after.Scope, stays)
		}
	}
}
