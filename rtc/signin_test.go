package rtc_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"siterelay/relay/tokens"
	"siterelay/rtc"
)

// field gives one field of a 200 reply.
func (s *testServer) field(name, route, secret, body string) string {
	s.t.Helper()
	var fields map[string]any
	must(s.t, json.Unmarshal([]byte(s.expect(200, name, route, secret, body).body), &fields))
	return fields[name].(string)
}

// join makes an invitation, and gives the token that it becomes.
func (s *testServer) join(inviter, guest string) string {
	s.t.Helper()
	link := s.field("url", "POST /v1/invitations", inviter, guest)
	return s.field("token", "POST /v1/signin", "", `{"invitation":"`+strings.TrimPrefix(link, s.url+"/#invite=")+`"}`)
}

func TestS18AnInvitationSaysWhoseNameItIsAndWhenAccessEnds(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{})
	const route = "POST /v1/invitations"
	end := time.Now().Add(time.Hour)
	admin, brief := s.secret[tokens.Admin], s.token(tokens.Token{Name: "brief", Scope: tokens.Scope{Role: tokens.Admin}, Expires: end})
	s.expect(200, fmt.Sprintf(`{"access_expires":%d,"another_device":false,"expires":%[1]d`, end.UnixMilli()), route, brief, `{"name":"new","role":"operator"}`)
	s.expect(409, "name_in_use", route, admin, `{"name":"OPERATOR","role":"operator"}`)
	s.expect(200, `"another_device":true`, route, admin, `{"name":"OPERATOR","role":"operator","another_device":true}`)
	s.expect(403, "longer access", route, brief, `{"name":"operator","role":"operator","another_device":true}`)
	s.expect(400, "sites", route, admin, `{"name":"x","role":"viewer","sites":["north"]}`)
	s.expect(400, "expires", "POST /v1/tokens", admin, `{"expires":5}`)
}

func TestAnInvitedColleagueIsTheirOwnActorUntilRevoked(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{})
	var devices []*connection
	for _, name := range []string{"Front desk", "front desk"} {
		link := s.field("url", "POST /v1/invitations", s.secret[tokens.Admin], `{"name":"`+name+`","role":"operator","another_device":true}`)
		body := `{"invitation":"` + strings.TrimPrefix(link, s.url+"/#invite=") + `"}`
		device, err := s.dial("websocket", s.field("token", "POST /v1/signin", "", body))
		must(t, err)
		device.await("welcome", `"actor":"Front desk","role":"operator"`)
		s.expect(401, "has been used", "POST /v1/signin", "", body)
		devices = append(devices, device)
	}
	s.revoke("Front desk")
	for _, device := range devices {
		device.await("closing", `"reason":"revoked"`)
	}
	s.expect(409, "for a device", "POST /v1/invitations", s.secret[tokens.Admin], `{"name":"device","role":"viewer"}`)
	s.expect(400, "role", "POST /v1/invitations", s.secret[tokens.Admin], `{"name":"till","role":"device"}`)
	s.expect(401, "", "POST /v1/signin", "", `{}`)
}

func TestAMintedTokensConnectionEndsWithItsMinter(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{})
	page := s.live("websocket", s.field("token", "POST /v1/tokens", s.secret[tokens.Admin], `{"name":"page"}`))
	s.revoke("admin")
	page.await("closing", `"reason":"revoked"`)
}

func TestMeSaysWhoseTokenItIs(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{})
	end := time.Now().Add(time.Hour)
	brief := s.token(tokens.Token{Name: "brief", Scope: tokens.Scope{Role: tokens.Device}, Expires: end})
	s.expect(200, fmt.Sprintf(`{"expires":%d,"name":"brief","personal":false,"role":"device","site":"test"}`, end.UnixMilli()), "GET /v1/me", brief, "")
	name := strings.Repeat("語", 64)
	guest := s.join(s.secret[tokens.Admin], `{"name":"`+name+`","role":"operator"}`)
	s.expect(200, `{"name":"`+name+`","personal":true,"role":"operator"`, "GET /v1/me", guest, "")
	s.expect(400, "64 characters", "POST /v1/invitations", s.secret[tokens.Admin], `{"name":"`+name+`語","role":"operator"}`)
}

func TestSigningOutClosesThatBrowsersConnectionsOnly(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{})
	const sam = `{"name":"Sam","role":"admin","another_device":true}`
	phone, laptop := s.join(s.secret[tokens.Admin], sam), s.join(s.secret[tokens.Admin], sam)
	guest := s.join(phone, `{"name":"desk","role":"viewer"}`)
	for _, secret := range []string{phone, laptop} {
		open := s.live("websocket", secret)
		s.expect(200, `{"ended":true}`, "POST /v1/signout", secret, "")
		open.await("closing", `"reason":"revoked"`)
		s.expect(401, "", "GET /v1/me", secret, "")
		s.expect(200, "desk", "GET /v1/me", guest, "")
	}
	s.expect(200, `{"ended":false}`, "POST /v1/signout", s.secret[tokens.Viewer], "")
	s.expect(200, "viewer", "GET /v1/me", s.secret[tokens.Viewer], "")
}

func TestCheckingAnInvitationDoesNotUseItUp(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{})
	link := s.field("url", "POST /v1/invitations", s.secret[tokens.Admin], `{"name":"desk","role":"operator"}`)
	_, code, _ := strings.Cut(link, "#invite=")
	const route, body = "POST /v1/signin", `{"invitation":%q,"check":%v}`
	s.expect(200, `{"actor":"desk","role":"operator"}`, route, "", fmt.Sprintf(body, code, true))
	s.expect(200, `"token":"srt_`, route, "", fmt.Sprintf(body, code, false))
	s.expect(401, "has been used", route, "", fmt.Sprintf(body, code, true))
}

func TestOnlyASignOutThatEndsATokenIsAudited(t *testing.T) {
	t.Parallel()
	logFile, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer logFile.Close()
	s := newTestServer(t, rtc.Options{Log: slog.New(slog.NewTextHandler(logFile, nil))})
	s.expect(200, "false", "POST /v1/signout", s.secret[tokens.Viewer], "")
	s.expect(200, "true", "POST /v1/signout", s.join(s.secret[tokens.Admin], `{"name":"desk","role":"viewer"}`), "")
	log, err := os.ReadFile(logFile.Name())
	must(t, err)
	if !bytes.Contains(log, []byte(`msg="signed out" audit=true actor=desk address=127.0.0.1`)) || bytes.Contains(log, []byte("actor=viewer")) {
		t.Errorf("the log is:\n%s", log)
	}
}
