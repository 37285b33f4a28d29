package oidc

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/oauth2-proxy/mockoidc"

	"siterelay/relay/tokens"
)

func manager() user { return user{"ana", `"name":"Ana","groups":["managers"]`, ""} }

func managersSite(t *testing.T) *site {
	return newSite(t, grant("groups", "managers", tokens.Operator))
}

func expectError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(fmt.Sprint(err), text) {
		t.Errorf("got %v, want %v with %q", err, kind, text)
	}
}

func TestAReturnWorksOnceAndOnlyInItsBrowser(t *testing.T) {
	t.Parallel()
	s := managersSite(t)
	if s.requests.Load() != 0 {
		t.Error("the provider was asked before anyone signed in")
	}
	back, otherTab := s.visit(manager()), s.visit(manager())
	for _, other := range []Browser{{"two", s.browser.BaseURL}, {"", s.browser.BaseURL}, {s.browser.Secret, "http://127.0.0.1:2"}} {
		_, err := s.Finish(t.Context(), other, back)
		expectError(t, err, ErrStale, "")
	}
	// PKCE ties a code to the attempt that asked for it.
	_, err := s.Finish(t.Context(), s.browser, url.Values{"state": back["state"], "code": s.visit(manager())["code"]})
	expectError(t, err, ErrProvider, "invalid_grant")
	_, err = s.Finish(t.Context(), s.browser, url.Values{"state": back["state"], "error": {"access_denied"}})
	expectError(t, err, ErrCancelled, "")
	_, err = s.Finish(t.Context(), s.browser, url.Values{"state": back["state"], "code": back["code"], "iss": {"http://127.0.0.1:2"}})
	expectError(t, err, ErrProvider, "another issuer")

	asked := s.requests.Load()
	for range 2000 {
		must(s.Begin(t.Context(), Browser{Secret: "stranger"}, false))
	}
	if len(s.attempts.spent) > 0 || s.requests.Load() != asked {
		t.Errorf("strangers left %d attempts, and caused %d requests", len(s.attempts.spent), s.requests.Load()-asked)
	}
	s.Apply(s.options) // A reload does not end those that are under way.
	for _, query := range []url.Values{otherTab, back} {
		must(s.Finish(t.Context(), s.browser, query))
		_, err = s.Finish(t.Context(), s.browser, query)
		expectError(t, err, ErrStale, "")
	}
}

func TestAnAttemptEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all attempts
		browser := Browser{Secret: "one"}
		begun := all.begin("p", browser)
		all.spend(begun)
		time.Sleep(AttemptTime + time.Second)
		all.spend(all.begin("p", browser))
		if _, open := all.resume("p", browser, begun.state); open || len(all.spent) != 1 {
			t.Errorf("open: %v, remembered: %d", open, len(all.spent))
		}
	})
}

func FuzzOnlyItsOwnStateResumesAnAttempt(f *testing.F) {
	var all attempts
	browser := Browser{Secret: "one"}
	f.Add(all.begin("another provider", browser).state)
	f.Add("a.99999999999.")
	f.Fuzz(func(t *testing.T, state string) {
		if _, open := all.resume("p", browser, state); open {
			t.Errorf("%q passes", state)
		}
	})
}

func TestAnIDTokenMustBeForThisSignIn(t *testing.T) {
	t.Parallel()
	s := managersSite(t)
	for claim, want := range map[string]string{
		`"nonce":"other"`: "nonce", `"nonce":null`: "nonce", `"aud":"other"`: "audience", `"azp":"other"`: "another client", `"azp":[]`: "another client",
		`"iss":"http://127.0.0.1:2"`: "different provider", `"exp":1`: "clock", `"sub":""`: "sub",
	} {
		_, err := s.signIn(user{"ana", manager().idToken + "," + claim, ""})
		expectError(t, err, ErrProvider, want)
	}
	_, err := s.signIn(user{"ana", "", `"sub":"bo","groups":["managers"]`})
	expectError(t, err, ErrProvider, "someone else")
}

func TestANewKeyIsTakenOnlyOnceItIsPublished(t *testing.T) {
	t.Parallel()
	s := managersSite(t)
	must(s.signIn(manager()))
	s.answer(mockoidc.JWKSEndpoint, 200, string(must(s.provider.Keypair.JWKS())))
	s.provider.Keypair = must(mockoidc.RandomKeypair(1024))
	_, err := s.signIn(manager())
	expectError(t, err, ErrProvider, "signature")
	s.instead.Store(nil)
	must(s.signIn(manager()))
}

func TestABadDiscoveryIsNamedAndNotKept(t *testing.T) {
	t.Parallel()
	s := managersSite(t)
	withTokensAt := func(address string) string {
		return fmt.Sprintf(`{"issuer":%[1]q,"authorization_endpoint":%[1]q,"jwks_uri":%[1]q,"token_endpoint":%q}`, s.options.Issuer, address)
	}
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{503, "hunter2", "503 Service Unavailable"},
		{302, "", "302 Found"},
		{200, "<html>", "decode"},
		{200, strings.Repeat(" ", maxReplyBytes) + "{}", "larger than 1 MiB"},
		{200, `{"issuer":"https://other.example"}`, "calls itself"},
		{200, withTokensAt("http://login.example/token"), "token_endpoint must start with https://"},
	} {
		s.answer(mockoidc.DiscoveryEndpoint, c.status, c.body)
		_, err := s.Begin(t.Context(), s.browser, false)
		expectError(t, err, ErrProvider, c.want)
	}
	s.instead.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	}))
	s.SignIn.provider.Load().client.Timeout = time.Millisecond
	_, err := s.Begin(t.Context(), s.browser, false)
	expectError(t, err, ErrProvider, "Timeout")
	s.instead.Store(nil)
	s.SignIn.provider.Load().client.Timeout = requestTimeout
	must(s.signIn(manager()))

	s.options.Issuer += "/"
	s.Apply(s.options)
	must(s.signIn(manager()))
}

func TestErrorsRepeatNoSecret(t *testing.T) {
	t.Parallel()
	s := managersSite(t)
	s.answer(mockoidc.UserinfoEndpoint, 401, "hunter2")
	_, userInfoErr := s.signIn(user{"ana", "", ""})
	expectError(t, userInfoErr, ErrProvider, "userinfo failed")
	s.answer(mockoidc.TokenEndpoint, 400, `{"error":"hunter2","error_description":"AADSTS7000215: hunter2"}`)
	_, entraErr := s.signIn(manager())
	expectError(t, entraErr, ErrProvider, "(AADSTS7000215)")
	s.instead.Store(nil)
	s.options.ClientSecret = "hunter2" // mockoidc repeats a wrong one.
	s.Apply(s.options)
	_, secretErr := s.signIn(manager())
	expectError(t, secretErr, ErrProvider, "invalid_client: check")
	if text := fmt.Sprint(userInfoErr, entraErr, secretErr); strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}

func TestAPrivateAuthorityIsTrustedOnlyByItsFile(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"issuer":%[1]q,"authorization_endpoint":%[1]q,"jwks_uri":%[1]q,"token_endpoint":%[1]q,"keys":[{}]}`, "https://"+r.Host)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	options := Options{Issuer: server.URL}
	if err := Check(t.Context(), options); !strings.Contains(fmt.Sprint(err), "ca_file") {
		t.Errorf("without the file: %v", err)
	}
	options.CA = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	must(0, Check(t.Context(), options))
}
