package tokens

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// advance moves the fake clock of a synctest bubble.
func advance(d time.Duration) { time.Sleep(d) }

func admits(s *Store, secret string) bool {
	_, found, _ := s.Find(Hash(secret))
	return found
}

// invite is the command line's, for an operator.
func invite(s *Store, name string) (string, error) {
	return s.Invite(Local(), &Invitation{Token: Token{Name: name, Scope: Scope{Role: Operator}}, AnotherDevice: true, Expires: time.Now().Add(time.Hour)})
}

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

// working lists the names whose tokens work, sorted.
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

func fileOf(s *Store) string { return string(must(os.ReadFile(filepath.Join(s.dir, FileName)))) }

func overwrite(s *Store, text string) {
	must(0, os.WriteFile(filepath.Join(s.dir, FileName), []byte(text), 0o600))
}
