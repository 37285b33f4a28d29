package oidc

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"siterelay/relay/tokens"
)

const overage = `"_claim_names":{"groups":"src1"},"_claim_sources":{"src1":{"endpoint":"http://127.0.0.1:1"}}`

func TestClaimsAsProvidersSendThem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// refusal is part of the log's reason, and empty for someone who gets in.
	for _, c := range []struct{ claim, value, idToken, userInfo, refusal string }{
		{"groups", "a", `"groups":"a"`, "", ""},
		{"groups", "a", `"groups":["b",null,"a"]`, "", ""},
		{"groups", "a", `"groups":["A","ab","a b"]`, "", `groups is ["A" "ab" "a b"]`},
		{"groups", "a", `"roles":["a"]`, "", `groups was not sent`},
		{"groups", "a", "", `"groups":["a"]`, ""},
		{"groups", "a", `"groups":[]`, `"groups":["a"]`, "groups is empty"},
		{"groups", "a", overage, "", "overage"},
		{"groups", "a", `"hasgroups":true`, "", "overage"},
		{"manager", "true", `"manager":true`, "", ""},
		{"manager", "true", `"manager":false`, "", `manager is ["false"]`},
		{"staff", "9007199254740993", `"staff":9007199254740993`, "", ""},
		{"https://shop.example/roles", "a", `"https://shop.example/roles":["a"]`, "", ""},
		{"https://shop.example/app.role", "a", `"https://shop.example/app":{"role":"a"}`, "", ""},
		{"realm_access.roles", "a", `"realm_access":{"roles":["a"]}`, "", ""},
		{"roles", "a", `"roles":{"a":{"1":"shop"}}`, "", ""},
		{"roles", "a", `"roles":{"a":false}`, "", "empty"},
		{"email", "Kim@x.example", `"email":"kim@X.example","email_verified":true`, "", ""},
		{"email", "kim@x.example", `"email":"kim@x.example","email_verified":"true"`, "", ""},
		{"email", "kim@x.example", `"email":"kim@x.example","xms_edov":true`, "", ""},
		{"email", "kim@x.example", `"email":"kim@x.example"`, `"email":"kim@x.example","email_verified":true`, ""},
		{"email", "kim@x.example", `"email":"kim@x.example"`, "", "not verified"},
		{"email", "kim@x.example", `"email":"kim@x.example","email_verified":"false"`, `"email":"kim@x.example","email_verified":true`, "not verified"},
		{"email", "kim@x.example", `"email":"kim@x.example"`, `"email":"bo@x.example","email_verified":true`, "not verified"},
		{"email", "kim@x.example", `"email":"\u212aim@x.example","email_verified":true`, "", "email is"},
		{"https://shop.example/email", "kim@x.example", `"https://shop.example/email":"kim@x.example"`, "", "not verified"},
		{"upn", "kim@x.example", `"upn":"kim@x.example","email":"kim@x.example","email_verified":false`, "", "not verified"},
		{"email", "*@x.example", `"email":"kim@x.example","email_verified":true`, "", ""},
		{"email", "*@x.example", `"email":"kim@ax.example","email_verified":true`, "", "email is"},
	} {
		s.options.Grants = []Grant{grant(c.claim, c.value, tokens.Viewer)}
		s.Apply(s.options)
		_, err := s.signIn(user{"kim", c.idToken, c.userInfo})
		_, refused := errors.AsType[*Refusal](err)
		if (c.refusal == "" && err != nil) || refused != (c.refusal != "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestTheFirstGrantThatFitsWins(t *testing.T) {
	t.Parallel()
	s := newSite(t, grant("groups", "temps", tokens.Operator), grant("roles", "it", tokens.Admin), grant("roles", "staff", tokens.Viewer))
	for idToken, want := range map[string]tokens.Role{
		`"groups":"temps","roles":"it"`: tokens.Operator,
		`"roles":["staff","it"]`:        tokens.Admin,
		overage + `,"roles":"it"`:       "", // They may be among the temps.
		overage + `,"roles":"staff"`:    tokens.Viewer,
	} {
		if got, err := s.signIn(user{"kim", idToken, ""}); got.Token.Role != want {
			t.Errorf("%s gives %q (%v), want %q", idToken, got.Token.Role, err, want)
		}
	}
	_, err := s.signIn(user{"kim", `"roles":"it","groups":"` + strings.Repeat("g", maxClaimBytes) + `"`, ""})
	expectError(t, err, ErrProvider, "64 KiB")
}

func TestAGatewayRefusesAGrantForOtherSites(t *testing.T) {
	t.Parallel()
	s := managersSite(t)
	s.options.Grants[0].Sites = []string{"north-*"}
	for name, admits := range map[string]bool{"north-1": true, "south-1": false} {
		s.options.Site = name
		s.Apply(s.options)
		if _, err := s.signIn(manager()); (err == nil) != admits || strings.Contains(fmt.Sprint(err), "not for this site") == admits {
			t.Errorf("at %s: %v", name, err)
		}
	}
}

func TestAReloadJudgesSignInsAgain(t *testing.T) {
	t.Parallel()
	s := managersSite(t)
	first := s.options
	before := func(g Grant) func(*Options) { return func(o *Options) { o.Grants = []Grant{g, o.Grants[0]} } }
	for name, c := range map[string]struct {
		change func(*Options)
		want   tokens.Role
	}{
		"a new secret":             {func(o *Options) { o.ClientSecret = "new" }, tokens.Operator},
		"a grant for others":       {before(grant("groups", "others", tokens.Viewer)), tokens.Operator},
		"a wider grant":            {before(grant("groups", "managers", tokens.Admin)), tokens.Operator},
		"a narrower grant":         {before(grant("groups", "managers", tokens.Viewer)), tokens.Viewer},
		"one on an unknown claim":  {before(grant("temp", "true", tokens.Viewer)), ""},
		"another client":           {func(o *Options) { o.ClientID = "new" }, ""},
		"another issuer":           {func(o *Options) { o.Issuer += "/new" }, ""},
		"a lifetime that has gone": {func(o *Options) { o.Lifetime = 0 }, ""},
		"no [oidc]":                {func(o *Options) { *o = Options{} }, ""},
	} {
		s.Apply(first)
		hash := s.tokenOf(manager())
		next := first
		c.change(&next)
		s.Apply(next)
		if got := s.roleOf(hash); got != c.want {
			t.Errorf("%s leaves %q, want %q", name, got, c.want)
		}
	}
}

func TestALeaversNextAttemptEndsTheirOtherBrowsers(t *testing.T) {
	t.Parallel()
	s := managersSite(t)
	hash := s.tokenOf(user{"ana", "", `"groups":["managers"]`})
	s.answer(mockoidc.UserinfoEndpoint, 503, "")
	if _, err := s.signIn(user{"ana", "", ""}); !errors.Is(err, ErrProvider) || s.roleOf(hash) == "" {
		t.Errorf("while userinfo is down: %v, and the role is %q", err, s.roleOf(hash))
	}
	s.instead.Store(nil)
	if _, err := s.signIn(user{"ana", "", ""}); err == nil || s.roleOf(hash) != "" {
		t.Errorf("out of the group: %v, and the role is %q", err, s.roleOf(hash))
	}
}

func FuzzAnAddressGrantsOnlyIfVerified(f *testing.F) {
	f.Add(`{"email":"a@b","email_verified":[true,false]}`, "email")
	f.Add(`{"a.b":{"email":["a@b",{"c":1}]},"email":"a@b","xms_edov":true}`, "a.b.email")
	f.Fuzz(func(t *testing.T, text, claim string) {
		var person identity
		if json.Unmarshal([]byte(text), &person.idToken) != nil {
			return
		}
		values, _ := person.values(claim)
		vouched := strings.Contains(fmt.Sprint(person.idToken["email_verified"], person.idToken["xms_edov"]), "true")
		if isEmailClaim(claim) && len(values) > 0 && !vouched {
			t.Errorf("%s gives %q", text, values)
		}
	})
}
