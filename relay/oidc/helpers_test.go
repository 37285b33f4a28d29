package oidc

import (
	"encoding/json"
	"maps"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"siterelay/relay/tokens"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// user is someone at the provider, by the JSON that their ID token and userinfo add.
type user struct{ subject, idToken, userInfo string }

func (u user) ID() string { return u.subject }

func (u user) Userinfo([]string) ([]byte, error) {
	return json.Marshal(merged(map[string]string{"sub": u.subject}, u.userInfo))
}

func (u user) Claims(_ []string, base *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	return jwt.MapClaims(merged(base, u.idToken)), nil
}

func merged(base any, more string) claims {
	var all, added claims
	must(0, json.Unmarshal(must(json.Marshal(base)), &all))
	must(0, json.Unmarshal([]byte("{"+more+"}"), &added))
	maps.Copy(all, added)
	return all
}

// site is a SignIn with a provider of its own.
type site struct {
	*SignIn
	t        *testing.T
	provider *mockoidc.MockOIDC
	options  Options
	browser  Browser
	// instead, if set, answers in the provider's place when it reports true.
	instead  atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
	requests atomic.Int64
}

func grant(claim, value string, role tokens.Role) Grant {
	return Grant{Claim: claim, Value: value, Scope: tokens.Scope{Role: role}}
}

func newSite(t *testing.T, grants ...Grant) *site {
	s := &site{SignIn: New(tokens.Open(t.TempDir())), t: t, provider: must(mockoidc.NewServer(nil)), browser: Browser{Secret: "one", BaseURL: "http://127.0.0.1:1"}}
	must(0, s.provider.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.requests.Add(1)
			if instead := s.instead.Load(); instead == nil || !(*instead)(w, r) {
				next.ServeHTTP(w, r)
			}
		})
	}))
	must(0, s.provider.Start(must(net.Listen("tcp", "127.0.0.1:0")), nil))
	t.Cleanup(func() { _ = s.provider.Server.Close() })
	t.Cleanup(s.Close)
	s.options = Options{Issuer: s.provider.Issuer(), ClientID: s.provider.ClientID, ClientSecret: s.provider.ClientSecret, Lifetime: time.Hour, Grants: grants}
	s.Apply(s.options)
	return s
}

// answer has one of the provider's paths give a fixed reply.
func (s *site) answer(path string, status int, body string) {
	s.instead.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != path {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
		return true
	}))
}

// visit takes a user to the provider, and gives the query that they come back with.
func (s *site) visit(u mockoidc.User) url.Values {
	s.provider.QueueUser(u)
	request := must(http.NewRequestWithContext(s.t.Context(), http.MethodGet, must(s.Begin(s.t.Context(), s.browser, false)), nil))
	reply, err := http.DefaultTransport.RoundTrip(request)
	must(0, err)
	defer reply.Body.Close()
	return must(reply.Location()).Query()
}

func (s *site) signIn(u mockoidc.User) (Admitted, error) {
	return s.Finish(s.t.Context(), s.browser, s.visit(u))
}

// tokenOf signs a user in, and gives their token's hash.
func (s *site) tokenOf(u user) string {
	_, used, err := s.tokens.Redeem(must(s.signIn(u)).Code)
	return must(used, err).Token.Hash
}

// roleOf is empty for a token that has ended.
func (s *site) roleOf(hash string) tokens.Role {
	if token, found, _ := s.tokens.Find(hash); found {
		return token.Role
	}
	return ""
}
