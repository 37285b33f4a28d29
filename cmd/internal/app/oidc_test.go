//go:build unix

package app

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"siterelay/cmd/test/rig"
	"siterelay/relay/tokens"
	"siterelay/rtc/client"
)

// callOIDCRoutes checks the replies without a provider. The redirects have no body, and the tests below follow them.
func (d *checkedApp) callOIDCRoutes() {
	d.call(200, "GET /v1/oidc", "")
	for _, route := range []string{"GET /v1/oidc/login", "GET /v1/oidc/callback"} {
		d.call(404, route, "")
		d.succeeded[route] = true
	}
}

// companySite is an App with a provider, and one browser that follows no redirect by itself.
type companySite struct {
	*App
	t        *testing.T
	provider *mockoidc.MockOIDC
	file     string
	browser  *http.Client
}

const managersGrant = "[[oidc.grant]]\nclaim = 'groups'\nvalue = 'managers'\nrole = '%s'\n"

func startCompanySite(t *testing.T, role Role, flags map[string]string, grants string) *companySite {
	provider, err := mockoidc.Run()
	must(t, err)
	t.Cleanup(func() { _ = provider.Server.Close() })
	sources := sourcesFor(t, "")
	for key, value := range flags {
		sources.Flags[key] = value
	}
	jar, err := cookiejar.New(nil)
	must(t, err)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	s := &companySite{t: t, provider: provider, file: sources.File, browser: &http.Client{Jar: jar, CheckRedirect: stay, Transport: &http.Transport{DisableKeepAlives: true}}}
	s.write(grants)
	s.App = startApp(t, role, loader(sources))
	return s
}

func (s *companySite) write(grants string) {
	const head = "site = 'shop'\nmanage = true\n[oidc]\nissuer = %q\nclient_id = %q\nclient_secret = %q\n"
	must(s.t, os.WriteFile(s.file, fmt.Appendf(nil, head+"%s", s.provider.Issuer(), s.provider.ClientID, s.provider.ClientSecret, grants), 0o600))
}

func (s *companySite) reloadWith(grants string) {
	s.write(grants)
	_, err := s.Reload(s.t.Context(), "test")
	must(s.t, err)
}

// expect sends "METHOD TARGET". A target that is only a path goes to the App.
func (s *companySite) expect(status int, request, token, body string) (text string, header http.Header) {
	s.t.Helper()
	method, target, _ := strings.Cut(request, " ")
	if strings.HasPrefix(target, "/") {
		target = "http://" + s.Info().Listen + target
	}
	r, err := http.NewRequestWithContext(s.t.Context(), method, target, strings.NewReader(body))
	must(s.t, err)
	r.Header.Set("Authorization", "Bearer "+token)
	reply, err := s.browser.Do(r)
	must(s.t, err)
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	must(s.t, err)
	if reply.StatusCode != status {
		s.t.Fatalf("%s: %d %s, want %d", request, reply.StatusCode, content, status)
	}
	return string(content), reply.Header
}

func (s *companySite) follow(target string) string {
	s.t.Helper()
	_, header := s.expect(http.StatusFound, "GET "+target, "", "")
	return header.Get("Location")
}

func (s *companySite) callbackFor(name string, groups ...string) string {
	s.t.Helper()
	s.provider.QueueUser(&mockoidc.MockUser{Subject: "id-" + name, Email: name + "@shop.example", EmailVerified: true, Groups: groups})
	return s.follow(s.follow("/v1/oidc/login"))
}

func (s *companySite) redeem(link string) string {
	s.t.Helper()
	_, code, _ := strings.Cut(link, "/#invite=")
	text, _ := s.expect(200, "POST /v1/signin", "", `{"invitation":"`+code+`"}`)
	return s.field(text, "token")
}

func (s *companySite) field(object, key string) string {
	var fields map[string]any
	must(s.t, json.Unmarshal([]byte(object), &fields))
	return fmt.Sprint(fields[key])
}

func (s *companySite) expectText(status int, request, token, want string) {
	s.t.Helper()
	if text, _ := s.expect(status, request, token, ""); !strings.Contains(text, want) {
		s.t.Errorf("%s gave %s, want %s", request, text, want)
	}
}

func TestCompanySignInLastsOnlyWhileItsGrantDoes(t *testing.T) {
	t.Parallel()
	s := startCompanySite(t, Gateway{}, nil, fmt.Sprintf(managersGrant, "admin"))
	boss, err := s.tokens.Create(tokens.Token{Name: "ana@shop.example", Scope: tokens.Scope{Role: tokens.Admin}})
	must(t, err)
	s.expectText(200, "GET /v1/oidc", "", `"login":"/v1/oidc/login"`)
	s.expectText(403, "GET "+s.callbackFor("<b>bo", "cleaners"), "", "knows you as &lt;b&gt;bo@shop.example")

	callback := s.callbackFor("ana", "managers")
	ana := s.redeem(s.follow(callback))
	s.expectText(400, "GET "+callback, "", "no longer open")
	s.expectText(200, "GET /v1/me", ana, `"name":"ana@shop.example (company)"`)
	s.expectText(200, "GET /v1/people", boss, `"company":true`)
	s.expectText(200, "GET /v1/doctor", boss, "answers; grants: 1")
	person := "/v1/people/" + url.PathEscape("ana@shop.example (company)")
	s.expect(409, "PATCH "+person, boss, `{"role":"viewer"}`)
	s.expect(400, "POST /v1/invitations", ana, `{"name":"ana@shop.example (company)","role":"admin","another_device":true}`)
	s.expect(403, "POST /v1/invitations", ana, `{"name":"ana@shop.example","role":"admin","another_device":true}`)
	invited, _ := s.expect(200, "POST /v1/invitations", ana, `{"name":"phone","role":"admin"}`)
	guest := s.redeem(s.field(invited, "url"))
	minted, _ := s.expect(200, "POST /v1/tokens", ana, `{"expires_in":86400}`)

	gateway, err := client.NewGateway(client.Endpoint{URL: s.Info().URL, Token: ana})
	must(t, err)
	defer gateway.Close()
	socket, err := gateway.DialWebSocket(t.Context())
	must(t, err)
	defer socket.Close()
	s.awaitClients(boss, true)

	s.reloadWith(fmt.Sprintf(managersGrant, "viewer") + "groups = 'Deli'")
	s.expectText(200, "GET /v1/me", ana, `"groups":["Deli"]`)
	s.expect(403, "GET /v1/people", ana, "")
	s.expect(401, "GET /v1/me", guest, "")
	s.expect(401, "GET /v1/me", s.field(minted, "token"), "")
	s.awaitClients(boss, false)

	s.reloadWith("")
	s.reloadWith(fmt.Sprintf(managersGrant, "admin"))
	s.expect(401, "GET /v1/me", ana, "")

	ana = s.redeem(s.follow(s.callbackFor("ana", "managers")))
	s.expect(200, "DELETE "+person, boss, "")
	s.expect(401, "GET /v1/me", ana, "")

	must(t, s.provider.Server.Close())
	s.reloadWith(fmt.Sprintf(managersGrant, "admin"))
	s.expectText(502, "GET /v1/oidc/login", "", "not working")
	s.expectText(200, "GET /v1/doctor", boss, `"check":"company sign-in","level":"failure"`)
}

func (s *companySite) awaitClients(admin string, connected bool) {
	rig.Await(s.t, "the list of clients", func() error {
		text, _ := s.expect(200, "GET /v1/clients", admin, "")
		return rig.Unless(strings.Contains(text, "(company)") == connected, text)
	})
}

func TestCompanySignInOnAHubUnderAPublicPath(t *testing.T) {
	t.Parallel()
	const public = "http://localhost:1/status"
	s := startCompanySite(t, Hub{}, map[string]string{"hub.nats": startNATS(t), "public_url": public}, fmt.Sprintf(managersGrant, "operator")+"sites = ['north-*']")
	s.expectText(200, "GET /status/v1/oidc", "", public+"/v1/oidc/login")
	// The test stands in for the proxy, and sends to the App what is addressed to public_url.
	query, isPublic := strings.CutPrefix(s.callbackFor("ana", "managers"), public+"/v1/oidc/callback?")
	if !isPublic {
		t.Fatalf("the provider returns to %s", query)
	}
	link := s.follow("/status/v1/oidc/callback?" + query)
	if !strings.HasPrefix(link, public+"/#invite=") {
		t.Fatalf("the callback leads to %s", link)
	}
	token, _, err := s.tokens.Find(tokens.Hash(s.redeem(link)))
	must(t, err)
	if want := (tokens.Scope{Role: tokens.Operator, Sites: []string{"north-*"}}); !token.Equal(want) {
		t.Errorf("the scope is %v", token.Scope)
	}
}
