package rtc_test

import (
	"fmt"
	"strings"
	"testing"

	"siterelay/relay/tokens"
	"siterelay/rtc"
	"siterelay/rtc/api"
)

func TestS18ATokenForOtherSitesOpensNoRouteOfAGateway(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{})
	elsewhere := s.token(tokens.Token{Name: "elsewhere", Scope: tokens.Scope{Role: tokens.Admin, Sites: []string{"Stall 2"}}})
	for _, route := range s.Routes() {
		if route.Need != api.NoToken {
			s.expect(403, "other sites", strings.NewReplacer("{", "", "}", "").Replace(route.Pattern), elsewhere, "{}")
		}
	}
	s.expect(200, "", "GET /v1/snapshot", s.token(tokens.Token{Name: "here", Scope: tokens.Scope{Role: tokens.Viewer, Sites: []string{"north", "te*"}}}), "")
}

func TestS18ConnectionsEndWhenTheConfigTakesThisSiteAway(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{})
	fleet := tokens.Token{Name: "fleet", Scope: tokens.Scope{Role: tokens.Admin, Sites: []string{"test"}}, Hash: tokens.Hash("declared")}
	s.tokens.Declare([]tokens.Token{fleet})
	secrets := []string{"declared", s.field("token", "POST /v1/tokens", "declared", `{}`), s.join("declared", `{"name":"desk","role":"viewer"}`)}
	var open []*connection
	for _, secret := range secrets {
		open = append(open, s.live("websocket", secret))
	}
	fleet.Sites = []string{"other"}
	s.tokens.Declare([]tokens.Token{fleet})
	for i, secret := range secrets {
		open[i].await("closing")
		if _, err := s.dial("websocket", secret); err == nil {
			t.Errorf("token %d came back", i)
		}
	}
}

func TestGuessingIsThrottledAndLocksNobodyOut(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{})
	for range 100 {
		s.expect(401, "revoked", "GET /v1/snapshot", "the-same-old-token", "")
	}
	guesses := 0
	for !strings.Contains(s.expect(401, "", "GET /v1/snapshot", fmt.Sprint("guess-", guesses), "").body, "slowed") {
		guesses++
		if guesses > 200 {
			t.Fatal("guesses were never slowed")
		}
	}
	if guesses < 10 {
		t.Errorf("slowed after %d guesses", guesses)
	}
	s.expect(200, `"events":[]`, "GET /v1/snapshot", s.secret[tokens.Viewer], "")
}
