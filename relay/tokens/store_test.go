package tokens

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func TestSecretsAreStoredHashedAndPrivate(t *testing.T) {
	s := Open(filepath.Join(t.TempDir(), "data"))
	secret, code := must(s.Create(Token{Name: "desk", Scope: Scope{Role: Viewer}})), must(invite(s, "till"))
	if text := fileOf(s); strings.Contains(text, secret) || strings.Contains(text, code) || !strings.Contains(text, Hash(secret)) {
		t.Errorf("the file is %s", text)
	}
	for path, want := range map[string]os.FileMode{s.dir: 0o700, filepath.Join(s.dir, FileName): 0o600} {
		if got := must(os.Stat(path)).Mode().Perm(); got != want {
			t.Errorf("%s has mode %o, want %o", path, got, want)
		}
	}
	if admits(s, code) || admits(s, Hash(secret)) {
		t.Error("a code or a hash serves as a token")
	}
	if _, _, err := s.Redeem(secret); !errors.Is(err, ErrNoInvitation) {
		t.Errorf("a token as a code: %v", err)
	}
}

// held is the model of a token or an invitation.
type held struct {
	name string
	live bool
}

func end(all map[string]*held, name string) {
	for _, h := range all {
		h.live = h.live && h.name != name
	}
}

// The gateway and the command line are two stores on one folder.
func TestStoresAgreeWithAModel(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir := must(os.MkdirTemp(root, ""))
		gateway, command := Open(dir), Open(dir)
		secrets, codes := map[string]*held{}, map[string]*held{}
		var order []string
		name := rapid.SampledFrom([]string{"a", "b", "c"})
		for range rapid.IntRange(1, 8).Draw(t, "steps") {
			switch who := name.Draw(t, "who"); rapid.IntRange(0, 2).Draw(t, "step") {
			case 0:
				order = append(order, must(invite(command, who)))
				codes[order[len(order)-1]] = &held{who, true}
			case 1:
				if len(order) == 0 {
					continue
				}
				code := rapid.SampledFrom(order).Draw(t, "code")
				secret, _, err := gateway.Redeem(code)
				if (err == nil) != codes[code].live {
					t.Fatalf("redeeming %+v: %v", codes[code], err)
				}
				codes[code].live = false
				secrets[secret] = &held{name: codes[code].name, live: err == nil}
			case 2:
				_, _ = command.Revoke(Revocation{Name: who})
				end(secrets, who)
				end(codes, who)
			}
			for secret, h := range secrets {
				if token, found, _ := gateway.Find(Hash(secret)); found != h.live || found && token.Name != h.name {
					t.Fatalf("%+v is found as %+v, %v", h, token, found)
				}
			}
		}
	})
}

func TestAnInvitationAdmitsOneOfManyAtOnce(t *testing.T) {
	dir := t.TempDir()
	code := must(invite(Open(dir), "desk"))
	var admitted atomic.Int32
	var all sync.WaitGroup
	for i := range 12 {
		all.Go(func() {
			if _, _, err := Open(dir).Redeem(code); err == nil {
				admitted.Add(1)
			}
			must(Open(dir).Create(Token{Name: fmt.Sprint("till-", i), Scope: Scope{Role: Device}}))
		})
	}
	all.Wait()
	if list := must(Open(dir).List()); admitted.Load() != 1 || len(list) != 13 {
		t.Errorf("%d admitted and %d tokens, want 1 and 13", admitted.Load(), len(list))
	}
}

func TestMintedTokensFollowTheirMinterAndWriteNothing(t *testing.T) {
	s := Open(t.TempDir())
	admin := Token{Name: "backend", Scope: Scope{Role: Admin, Sites: []string{"north-*"}}, Hash: Hash("declared")}
	s.Declare([]Token{admin})
	secret, _, _ := s.Mint(admin, "page", time.Hour)
	if len(must(os.ReadDir(s.dir))) != 0 || len(must(s.List())) != 1 {
		t.Error("a minted token is stored or listed")
	}
	admin.Sites = []string{"north-1"}
	s.Declare([]Token{admin})
	if token, found, _ := s.Find(Hash(secret)); !found || token.Role != Viewer || !slices.Equal(token.Sites, admin.Sites) {
		t.Errorf("found %v as %+v", found, token)
	}
	admin.Role = Viewer
	for _, declared := range [][]Token{{admin}, nil} {
		s.Declare(declared)
		if admits(s, secret) {
			t.Errorf("it outlives its minter, now %v", declared)
		}
	}
}

func TestBoundsMakeRoomAsThingsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := Open(t.TempDir())
		mint := func() error {
			_, _, err := s.Mint(Local(), "page", time.Hour)
			return err
		}
		for range maxMinted {
			must(0, mint())
		}
		must(0, s.change(func(c *contents) error {
			c.Invitations = slices.Repeat([]Invitation{{Expires: time.Now().Add(time.Hour)}}, maxInvitations)
			return nil
		}))
		for _, want := range []error{ErrTooMany, nil} {
			if _, err := invite(s, "desk"); !errors.Is(err, want) || !errors.Is(mint(), want) {
				t.Errorf("got %v and %v, want %v", err, mint(), want)
			}
			advance(time.Hour)
		}
	})
}
