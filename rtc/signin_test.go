package rtc_test

import (
	"encoding/json"
	"strings"
	"testing"

	"siterelay/relay/tokens"
	"siterelay/rtc"
)

// issue gives one field of a 200 reply.
func (s *site) issue(field, route, secret, body string) string {
	s.t.Helper()
	var fields map[string]any
	must(s.t, json.Unmarshal([]byte(s.expect(200, field, route, secret, body).body), &fields))
	return fields[field].(string)
}

func TestAnInvitedColleagueIsTheirOwnActorUntilRevoked(t *testing.T) {
	s := newSite(t, rtc.Options{})
	var devices []*connection
	for _, name := range []string{"Front desk", "front desk"} {
		link := s.issue("url", "POST /v1/invitations", s.secret[tokens.Admin], `{"name":"`+name+`","role":"operator"}`)
		body := `{"invitation":"` + strings.TrimPrefix(link, s.url+"/#invite=") + `"}`
		device, err := s.dial("websocket", s.issue("token", "POST /v1/signin", "", body))
		must(t, err)
		device.await("welcome", `"actor":"Front desk","role":"operator"`)
		s.expect(401, "has been used", "POST /v1/signin", "", body)
		devices = append(devices, device)
	}
	must(t, s.tokens.Revoke("Front desk"))
	for _, device := range devices {
		device.await("closing", `"reason":"revoked"`)
	}
	s.expect(409, "for a device", "POST /v1/invitations", s.secret[tokens.Admin], `{"name":"device","role":"viewer"}`)
	s.expect(400, "role", "POST /v1/invitations", s.secret[tokens.Admin], `{"name":"till","role":"device"}`)
	s.expect(401, "", "POST /v1/signin", "", `{}`)
}

func TestAMintedTokensConnectionEndsWithItsMinter(t *testing.T) {
	s := newSite(t, rtc.Options{})
	page := s.live("websocket", s.issue("token", "POST /v1/tokens", s.secret[tokens.Admin], `{"name":"page"}`))
	must(t, s.tokens.Revoke("admin"))
	page.await("closing", `"reason":"revoked"`)
}
