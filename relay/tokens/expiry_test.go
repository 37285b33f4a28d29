package tokens

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := Open(t.TempDir())
		admin := Token{Name: "backend", Scope: Scope{Role: Admin}, Expires: time.Now().Add(time.Hour)}
		secret, code := must(s.Create(admin)), must(invite(s, "desk"))
		admin.Hash = Hash(secret)
		brief, _, _ := s.Mint(admin, "page", time.Minute)
		long, token, _ := s.Mint(admin, "page", 5*time.Hour)
		advance(time.Minute)
		if admits(s, brief) || !admits(s, long) || !admits(s, secret) || !token.Expires.Equal(admin.Expires) {
			t.Error("wrong after a minute")
		}
		advance(59 * time.Minute)
		if _, _, err := s.Redeem(code); !errors.Is(err, ErrNoInvitation) || admits(s, long) || admits(s, secret) {
			t.Errorf("something outlives its hour: %v", err)
		}
		must(s.Create(Token{Name: "backend", Scope: Scope{Role: Admin}}))
		if list := must(s.List()); len(list) != 1 {
			t.Errorf("the expired token is not replaced: %v", list)
		}
	})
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
	expired := must(s.Create(Token{Name: "old", Scope: Scope{Role: Viewer}, Expires: time.Now()}))
	lasting := must(s.Create(Token{Name: "desk", Scope: Scope{Role: Viewer}}))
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
