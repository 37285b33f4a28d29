package rtc_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"siterelay/relay/tokens"
	"siterelay/rtc"
	"siterelay/rtc/api"
)

func TestS14EveryRouteChecksTokenAndRole(t *testing.T) {
	s := newSite(t, rtc.Options{})
	readers := "viewer operator admin"
	allowed := map[string]string{
		"POST /v1/reports": "device admin", "POST /v1/commands": "operator admin", "GET /v1/clients": "admin",
		"POST /v1/invitations": "admin", "POST /v1/tokens": "admin",
		"GET /v1/me": readers + " device", "POST /v1/signout": readers + " device",
	}
	expired := s.token(tokens.Token{Name: "old", Scope: tokens.Scope{Role: tokens.Admin}, Expires: time.Now().Add(-time.Second)})
	for _, route := range s.Routes() {
		if route.Need == api.NoToken {
			if !strings.Contains("GET /healthz, POST /v1/signin, GET /v1/origin, GET /openapi.yaml", route.Pattern) {
				t.Errorf("%s needs no token", route.Pattern)
			}
			continue
		}
		pattern := strings.NewReplacer("{", "", "}", "").Replace(route.Pattern)
		s.expect(http.StatusUnauthorized, `{"error":{"code":"unauthorized","message":`, pattern, "", "{}")
		s.expect(http.StatusUnauthorized, "unauthorized", pattern, expired, "{}")
		for role, secret := range s.secret {
			may, listed := allowed[route.Pattern]
			if !listed {
				may = readers
			}
			got := s.ask(pattern, secret, "{}")
			if forbidden := got.status == http.StatusForbidden; forbidden == strings.Contains(may, string(role)) || got.status == http.StatusUnauthorized {
				t.Errorf("%s as %s: %d %s", route.Pattern, role, got.status, got.body)
			}
		}
	}
	s.expect(http.StatusUnauthorized, "unauthorized", "GET /v1/nothing", "", "")
	s.expect(http.StatusNotFound, "not_found", "GET /v1/nothing", s.secret[tokens.Viewer], "")
	s.expect(http.StatusMethodNotAllowed, "POST", "GET /v1/reports", s.secret[tokens.Admin], "")
}

func TestReportsRoute(t *testing.T) {
	s := newSite(t, rtc.Options{})
	const route, one = "POST /v1/reports", `{"device":"a","state":"online"}`
	device := s.secret[tokens.Device]
	s.expect(200, `{"results":[{"result":"applied","version":1,"seq":1}]}`, route, device, one)
	s.expect(200, `{"results":[]}`, route, device, `[]`)
	s.expect(200, `"unchanged"`, route, device, "["+strings.Repeat(one+",", 999)+one+"]")
	s.expect(413, "1000 reports", route, device, "["+strings.Repeat(one+",", 1000)+one+"]")
	s.expect(413, "1 MiB", route, device, one+strings.Repeat(" ", 1<<20))
	for _, body := range []string{"", "{", "[" + one, one + one, "device=a"} {
		s.expect(400, "not JSON", route, device, body)
	}
	till := s.token(tokens.Token{Name: "till", Scope: tokens.Scope{Role: tokens.Device, Devices: []string{"till-*"}}})
	s.expect(200, `[{"result":"rejected","version":0,"seq":0,"error":"this token may not report that device, only [\"till-*\"]"},{"result":"applied"`,
		route, till, `[{"device":"a","state":"offline"},{"device":"till-1","state":"online"}]`)
	s.expect(200, `"id":"a","kind":"other","state":"online"`, "GET /v1/snapshot", s.secret[tokens.Viewer], "")
}

func TestNoisyTokenIsRefusedAndOthersAreNot(t *testing.T) {
	s := newSite(t, rtc.Options{Limits: rtc.Limits{ReportsPerSecond: 1}})
	const one = `{"device":"a","state":"online"}`
	batch := "[" + strings.Repeat(one+",", 999) + one + "]"
	s.expect(200, "applied", "POST /v1/reports", s.secret[tokens.Device], batch)
	refused := s.expect(429, "reports_per_second", "POST /v1/reports", s.secret[tokens.Device], batch)
	if refused.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	s.expect(200, "unchanged", "POST /v1/reports", s.secret[tokens.Admin], batch)
}

func TestGuessingIsThrottledAndLocksNobodyOut(t *testing.T) {
	s := newSite(t, rtc.Options{})
	for range 100 {
		s.expect(401, "revoked", "GET /v1/snapshot", "the-same-old-token", "")
	}
	guesses := 0
	for !strings.Contains(s.expect(401, "", "GET /v1/snapshot", fmt.Sprint("guess-", guesses), "").body, "slowed") {
		if guesses++; guesses > 200 {
			t.Fatal("guesses were never slowed")
		}
	}
	if guesses < 10 {
		t.Errorf("slowed after %d guesses", guesses)
	}
	s.expect(200, `"events":[]`, "GET /v1/snapshot", s.secret[tokens.Viewer], "")
}

func TestCommandsAndHistoryRoutes(t *testing.T) {
	s := newSite(t, rtc.Options{})
	operator, viewer := s.secret[tokens.Operator], s.secret[tokens.Viewer]
	s.expect(200, "applied", "POST /v1/reports", s.secret[tokens.Device], `{"device":"a","state":"online"}`)
	const save = `{"type":"command","id":"%d","name":"note.save","args":{"room":"a","text":"<b>","base_version":0}}`
	s.expect(200, `{"type":"result","id":"1","ok":true,"seq":2}`, "POST /v1/commands", operator, fmt.Sprintf(save, 1))
	s.expect(200, `"ok":false,"error":{"code":"conflict"`, "POST /v1/commands", operator, fmt.Sprintf(save, 2))
	s.expect(200, `"code":"forbidden"`, "POST /v1/commands", operator, `{"id":"3","name":"device.remove","args":{"device":"a"}}`)
	s.expect(400, "invalid", "POST /v1/commands", operator, `nonsense`)
	s.expect(200, `"text":"<b>","by":"operator"},"command":"1","actor":"operator"}],"more":true`, "GET /v1/history?device=a&limit=1", viewer, "")
	s.expect(400, "limit", "GET /v1/history?limit=5000", viewer, "")
	s.expect(404, "no device", "GET /v1/history?device=b", viewer, "")
	s.expect(200, `"polled":false`, "GET /v1/devices/a", viewer, "")
	s.expect(404, "no device", "GET /v1/devices/site", viewer, "")
}

func TestOnlyAllowedOriginsMayCallFromABrowser(t *testing.T) {
	s := newSite(t, rtc.Options{AllowedOrigins: []string{"https://shop.example"}})
	const header = "Access-Control-Allow-Origin"
	for origin, want := range map[string]string{"https://shop.example": "https://shop.example", "https://other.example": ""} {
		for _, route := range []string{"OPTIONS /v1/connect", "GET /v1/snapshot"} {
			if got := s.ask(route, "", "", "Origin", origin).header.Get(header); got != want {
				t.Errorf("%s from %s: allowed %q", route, origin, got)
			}
		}
	}
	s.expect(204, "", "OPTIONS /v1/connect", "", "", "Origin", "https://shop.example")
	s.expect(204, "", "OPTIONS /metrics", "", "", "Origin", "https://shop.example")
	s.expect(403, "allowed_origins", "GET /v1/socket", s.secret[tokens.Viewer], "", "Origin", "https://other.example", "Upgrade", "websocket")
}

func TestO1MetricsAndClientsShowEachDashboard(t *testing.T) {
	s := newSite(t, rtc.Options{})
	c := s.live("webrtc", s.secret[tokens.Viewer])
	s.expect(200, "applied", "POST /v1/reports", s.secret[tokens.Device], `[{"device":"a","state":"online"},{"device":"b","state":"offline"}]`)
	c.await("events", `"seq":2`)
	c.say(`{"type":"stats","duplicates":0,"late":0,"gaps":3}`)
	c.say(`{"type":"typing","room":"site","active":true,"n":1}`)
	c.say(`{"type":"ack","seq":1}`)
	c.say(`{"type":"command","id":"last"}`)
	c.await("result")
	// The hint travels on the other channel, so it may be counted after the result has come.
	var metrics string
	eventually(t, func() error {
		metrics = s.expect(200, "", "GET /metrics", s.secret[tokens.Viewer], "").body
		if !strings.Contains(metrics, `{reason="forbidden"} 1`) {
			return errors.New("the viewer's hint is not counted as forbidden")
		}
		return nil
	})
	for _, sample := range []string{
		"status_oldest_unacked_seconds ", "status_queue_depth 1\n", "recovery_seconds_count 1\n", "gaps_total 3\n",
		`resumes_total{outcome="requested"} 1`, `reports_total{result="applied"} 2`, `typing_dropped_total{reason="forbidden"} 1`,
		`disconnects_total{reason="slow_consumer"} 0`, "clients 1\n", `devices{state="offline"} 1`, `devices{state="degraded"} 0`,
		`sent_bytes_total{channel="status"} `, `sent_messages_total{channel="typing"} 0`, "store_up 1\n",
	} {
		if !strings.Contains(metrics, "\nsiterelay_"+sample) {
			t.Errorf("no sample %q", sample)
		}
	}
	s.expect(200, `"actor":"viewer","role":"viewer","transport":"webrtc"`, "GET /v1/clients", s.secret[tokens.Admin], "")
	s.expect(200, `"phase":"live","cursor":1,"lag":1,"oldest_unacked_ms":`, "GET /v1/clients", s.secret[tokens.Admin], "")
}

func TestARouteWithANewMethodIsKnownToRefusalsAndPreflights(t *testing.T) {
	s := newSite(t, rtc.Options{AllowedOrigins: []string{"*"}})
	s.Handle(api.Route{Pattern: "DELETE /v1/devices/{id}", Need: api.Admin, Handler: func(w http.ResponseWriter, _ *http.Request, caller api.Caller) error {
		return api.WriteJSON(w, caller.Name)
	}})
	admin := s.secret[tokens.Admin]
	s.expect(200, `"admin"`, "DELETE /v1/devices/a", admin, "")
	if got := s.expect(405, "DELETE or GET", "POST /v1/devices/a", admin, "").header.Get("Allow"); got != "DELETE, GET" {
		t.Errorf("the route allows %q", got)
	}
	preflight := s.expect(204, "", "OPTIONS /v1/devices/a", "", "", "Origin", "https://shop.example")
	if got := preflight.header.Get("Access-Control-Allow-Methods"); got != "DELETE, GET, POST" {
		t.Errorf("a page may use %q", got)
	}
	s.expect(404, "only a hub", "GET /v1/sites", admin, "")
}
