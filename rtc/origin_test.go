package rtc_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"siterelay/relay/tokens"
	"siterelay/rtc"
)

func TestAnOriginIsTheSameHoweverItIsWritten(t *testing.T) {
	s := newSite(t, rtc.Options{AllowedOrigins: []string{"https://Public.example:443", "http://café.example:80", "https://[2001:DB8:0::1]"}})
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
		if s.ServeHTTP(reply, request); (reply.Code != 403) != c.same {
			t.Errorf("%s at %s: %d", c.origin, c.host, reply.Code)
		}
	}
}

func TestEveryPageCanLearnWhetherItsOriginIsAllowed(t *testing.T) {
	s := newSite(t, rtc.Options{AllowedOrigins: []string{"https://shop.example"}})
	for origin, want := range map[string]string{"https://shop.example": "true", s.url: "true", "https://other.example": "false"} {
		reply := s.expect(200, `{"allowed":`+want+`}`, "GET /v1/origin", "", "", "Origin", origin)
		if got := reply.header.Get("Access-Control-Allow-Origin"); got != "*" {
			t.Errorf("%s may not read the reply: %q", origin, got)
		}
	}
}
