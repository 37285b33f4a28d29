package tokens

import (
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// The first release wrote format-1.json, and printed the secrets in format-1.txt.
func TestTheFirstReleasesFileOpensWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		advance(time.Until(time.Date(2026, 12, 30, 0, 0, 0, 0, time.UTC)))
		s, secret := Open(t.TempDir()), map[string]string{}
		overwrite(s, string(must(os.ReadFile("testdata/format-1.json"))))
		for line := range strings.Lines(string(must(os.ReadFile("testdata/format-1.txt")))) {
			name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
			secret[name] = text
		}
		_, relief, err := s.Redeem(secret["relief"])
		boss, _, _ := s.Find(Hash(secret["boss"]))
		reliefNow, _, _ := s.Find(relief.Token.Hash)
		if err != nil || boss.MaySee("south") || boss.MayReport("scale") || boss.Expires.Year() != 2099 || !reliefNow.Expires.Equal(boss.Expires) {
			t.Errorf("%v: %+v invited %+v", err, boss, reliefNow)
		}
		expectWorking(t, s, "Sam ana@hub (token) boss desk local (token) relief sam till")
		for _, name := range []string{"sam", "local", "boss"} {
			must(s.Revoke(Revocation{Name: name}))
		}
		expectWorking(t, Open(s.dir), "Sam ana@hub (token) desk till")
		if !admits(s, secret["ana@hub"]) || !strings.Contains(fileOf(s), `"format": 1`) {
			t.Errorf("the file is now %s", fileOf(s))
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/format-1.json")))
	f.Add([]byte(`{"format":1,"tokens":[{"name":"a","role":"admin","invited_by":"a"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := parse(data)
		if err != nil {
			return
		}
		for _, token := range backedTokens(c.Tokens) {
			if isReserved(token.Name) {
				t.Errorf("%q acts", token.Name)
			}
		}
	})
}

func TestTheLastGoodTokensOutlastADamagedFile(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"empty":         func(string) string { return "" },
		"cut":           func(good string) string { return good[:len(good)/2] },
		"zeroed":        func(good string) string { return strings.Repeat("\x00", len(good)+1) },
		"null":          func(string) string { return "null" },
		"no format":     func(string) string { return "{}" },
		"a limit's key": func(good string) string { return strings.Replace(good, `"sites"`, `"sitess"`, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			gateway := Open(t.TempDir())
			created(gateway, Token{Name: "desk", Scope: Scope{Role: Admin, Sites: []string{"a"}}})
			created(gateway, Token{Name: "leaver", Scope: Scope{Role: Admin}})
			text := damage(fileOf(gateway))
			overwrite(gateway, text)
			expectWorking(t, gateway, "desk leaver")
			if _, err := Open(gateway.dir).Create(Token{Name: "other", Scope: Scope{Role: Viewer}}); !errors.Is(err, ErrDamaged) || !errors.Is(gateway.FileError(), ErrDamaged) {
				t.Errorf("a command: %v; the gateway: %v", err, gateway.FileError())
			}
			if done, err := Open(gateway.dir).Revoke(Revocation{Name: "Leaver"}); err != nil || !done.Unchecked {
				t.Errorf("revoking: %+v, %v", done, err)
			}
			expectWorking(t, gateway, "desk")
			must(0, gateway.WriteMarks())
			if fileOf(gateway) != text {
				t.Error("the file was replaced unasked")
			}
			must(0, gateway.Repair())
			expectWorking(t, Open(gateway.dir), "desk")

			overwrite(gateway, text)
			restarted := Open(gateway.dir)
			aside, cause, err := restarted.Recover()
			if err != nil || cause == nil || string(must(os.ReadFile(aside))) != text || restarted.FileError() != nil {
				t.Errorf("at a start: %q, %v, %v, %v", aside, cause, err, restarted.FileError())
			}
		})
	}
}

func TestANewerReleasesFileIsLeftAlone(t *testing.T) {
	s := Open(t.TempDir())
	const text = `{"format":99,"other":1}`
	overwrite(s, text)
	_, _, findErr := s.Find("any")
	_, createErr := s.Create(Token{Name: "desk", Scope: Scope{Role: Viewer}})
	_, _, startErr := s.Recover()
	_, revokeErr := s.Revoke(Revocation{Name: "desk"})
	for _, err := range []error{findErr, createErr, startErr, revokeErr} {
		if !errors.Is(err, errNewer) || fileOf(s) != text {
			t.Errorf("%v, and the file is %s", err, fileOf(s))
		}
	}
}

func TestAMarkedRevocationIsTakenInAndSparesTheNamesNextToken(t *testing.T) {
	gateway := Open(t.TempDir())
	must(join(gateway, created(gateway, Token{Name: "a/b c", Scope: Scope{Role: Admin}}), "ended", Viewer, false))
	must(join(gateway, created(gateway, Token{Name: "z", Scope: Scope{Role: Admin}}), "kept", Viewer, false))
	must(0, errors.Join(writeMark(gateway.dir, Revocation{Name: "a/b c"}.mark()), writeMark(gateway.dir, Revocation{Name: "z", KeepInvited: true}.mark())))
	expectWorking(t, gateway, "kept")
	created(Open(gateway.dir), Token{Name: "a/b c", Scope: Scope{Role: Admin}})
	expectWorking(t, gateway, "a/b c kept")
	if marks := must(readMarks(gateway.dir)); len(marks) != 0 {
		t.Errorf("still marked: %v", marks)
	}
}

func TestTheLongestNameIsRevokedWhileTheFileIsDamaged(t *testing.T) {
	gateway := Open(t.TempDir())
	name := strings.Repeat("𠮷", maxName-1)
	created(gateway, Token{Name: name + "A", Scope: Scope{Role: Admin}})
	created(gateway, Token{Name: name + "B", Scope: Scope{Role: Admin}})
	overwrite(gateway, "")
	must(Open(gateway.dir).Revoke(Revocation{Name: name + "a"}))
	expectWorking(t, gateway, name+"B")
}
