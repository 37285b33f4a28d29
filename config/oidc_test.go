package config

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const (
	oidcTable = "[oidc]\nissuer = 'https://login.example'\nclient_id = 'siterelay'\n"
	oidcGrant = "[[oidc.grant]]\nclaim = 'groups'\nvalue = 'it'\nrole = 'admin'\n"
)

func TestOIDCLoads(t *testing.T) {
	text := "[oidc]\nissuer = 'http://[::1]:9/realm/.well-known/openid-configuration'\nclient_id = 'c'\nclient_secret_file = 'oidc.secret'\nscopes = 'email groups'\n" +
		oidcGrant + "[[oidc.grant]]\nclaim = 'manager'\nvalue = true\nrole = 'Operator'\nsites = 'north-*'"
	c := mustLoad(t, sources(t, "a.toml", text, "oidc.secret", "hunter2\r\n"))
	o := c.OIDC.ForSignIn()
	equal(t, []any{o.Issuer, o.ClientSecret, o.Lifetime, o.Scopes}, []any{"http://[::1]:9/realm", "hunter2", 12 * time.Hour, []string{"email", "groups"}})
	equal(t, fmt.Sprint(o.Grants[1]), "{manager true {operator [] [north-*] []}}")
	equal(t, len(NeedRestart(loadText(t, ""), loadText(t, oidcTable+oidcGrant))), 0)
	if strings.Contains(shown(t, c), "hunter2") {
		t.Error("the secret is shown")
	}
}

func TestOIDCMistakesAreNamedOnce(t *testing.T) {
	for text, want := range map[string]string{
		"[oidc]\nclient_id = 'c'\nissuer = 'http://login.example'":     ":3: oidc.issuer: must start with https://",
		"[oidc]\nclient_id = 'c'\nissuer = 'http://127.0.0.1.example'": "must start with https://",
		"[oidc]\nclient_id = 'c'\nissuer = 'login.example'":            "must be an address",
		"[oidc]\nissuer = 'https://login.example'":                     "needs oidc.client_id",
		oidcTable + "lifetime = '8d'":                                  "too large",
		oidcTable + oidcGrant + oidcGrant + "sites = []":               ":12: oidc.grant.sites: is empty",
		oidcTable + oidcGrant + "groups = []":                          "is empty",
		oidcTable + oidcGrant + "groups = ''":                          "must not be empty",
		oidcTable + oidcGrant + "sites = ['[']":                        "pattern",
		oidcTable + oidcGrant + "site = ['a']":                         "unknown key",
		oidcTable + strings.Replace(oidcGrant, "admin", "device", 1):   "not one of",
		oidcTable + strings.Replace(oidcGrant, "'it'", "''", 1):        "must not be empty",
	} {
		_, err := Load(sources(t, "a.toml", text))
		if len(ProblemsOf(err)) != 1 || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngives %v, want %s", text, err, want)
		}
	}
}

func TestOIDCWarnings(t *testing.T) {
	for text, want := range map[string]string{
		oidcTable:                         "nobody can sign in",
		oidcGrant:                         "no oidc.issuer",
		oidcTable + oidcGrant + oidcGrant: "never used",
		oidcTable + strings.Replace(oidcGrant, "groups", "name", 1): "change this themselves",
		oidcTable + strings.Replace(oidcGrant, "'it'", "'it-*'", 1): "as it is written",
	} {
		if got := strings.Join(loadText(t, text).Warnings(), "\n"); !strings.Contains(got, want) {
			t.Errorf("%s\nwarns %q, want %s", text, got, want)
		}
	}
}
