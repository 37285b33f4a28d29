package rtc_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"siterelay/relay/tokens"
	"siterelay/rtc"
)

func TestAnOriginIsTheSameHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{AllowedOrigins: []string{"https://Public.example:443", "http://café.example:80", "https://[2001:DB8:0::1]"}})
	for _, c := range []struct {
		origin, host string
		same         bool
	}{
		{"https://shop.example", "shop.example:443", true},
		{"http://shop.example", "SHOP.example:80", true},
		{"https://shop.example:7480", "shop.example:7480", true},
		{"https://public.example", "127.0.0.1:7480", true},
		{"http://xn--caf-dma.example", "127.0.0.1:7480", true},
		{"https://[2001:db8::1]", "127.0.0.1:7480", true},
		{"http://shop.example", "shop.example:443", false},
		{"https://shop.example:8443", "shop.example", false},
		{"http://public.example", "127.0.0.1:7480", false},
		{"null", "", false},
	} {
		request, reply := httptest.NewRequest(http.MethodGet, "/v1/socket", nil), httptest.NewRecorder()
		request.Host = c.host
		request.Header.Set("Origin", c.origin)
		request.Header.Set("Upgrade", "websocket")
		request.Header.Set("Authorization", "Bearer "+s.secret[tokens.Viewer])
		s.ServeHTTP(reply, request)
		if (reply.Code != 403) != c.same {
			t.Errorf("%s at %s: %d", c.origin, c.host, reply.Code)
		}
	}
}

func TestEveryPageCanLearnWhetherItsOriginIsAllowed(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{AllowedOrigins: []string{"https://shop.example"}})
	for origin, want := range map[string]string{"https://shop.example": "true", s.url: "true", "https://other.example": "false"} {
		reply := s.expect(200, `{"allowed":`+want+`}`, "GET /v1/origin", "", "", "Origin", origin)
		if got := reply.header.Get("Access-Control-Allow-Origin"); got != "*" {
			t.Errorf("%s may not read the reply: %q", origin, got)
		}
	}
}

func TestOnlyAllowedOriginsMayCallFromABrowser(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{AllowedOrigins: []string{"https://shop.example"}})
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
