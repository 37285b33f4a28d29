package rtc_test

import (
	"strings"
	"testing"

	"siterelay/relay/tokens"
	"siterelay/rtc"
	"siterelay/rtc/api"
)

func TestS18ATokenForOtherSitesOpensNoRouteOfAGateway(t *testing.T) {
	s := newSite(t, rtc.Options{})
	elsewhere := s.token(tokens.Token{Name: "elsewhere", Scope: tokens.Scope{Role: tokens.Admin, Sites: []string{"Stall 2"}}})
	for _, route := range s.Routes() {
		if route.Need != api.NoToken {
			s.expect(403, "other sites", strings.NewReplacer("{", "", "}", "").Replace(route.Pattern), elsewhere, "{}")
		}
	}
	s.expect(200, "", "GET /v1/snapshot", s.token(tokens.Token{Name: "here", Scope: tokens.Scope{Role: tokens.Viewer, Sites: []string{"north", "te*"}}}), "")
}

func TestS18ConnectionsEndWhenTheConfigTakesThisSiteAway(t *testing.T) {
	s := newSite(t, rtc.Options{})
	fleet := tokens.Token{Name: "fleet", Scope: tokens.Scope{Role: tokens.Admin, Sites: []string{"test"}}, Hash: tokens.Hash("declared")}
	s.tokens.Declare([]tokens.Token{fleet})
	secrets := []string{"declared", s.issue("token", "POST /v1/tokens", "declared", `{}`), s.join("declared", `{"name":"desk","role":"viewer"}`)}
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
