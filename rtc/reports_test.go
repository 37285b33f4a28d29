package rtc_test

import (
	"strings"
	"testing"

	"siterelay/relay/tokens"
	"siterelay/rtc"
)

func TestReportsRoute(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{})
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
	t.Parallel()
	s := newTestServer(t, rtc.Options{Limits: rtc.Limits{ReportsPerSecond: 1}})
	const one = `{"device":"a","state":"online"}`
	batch := "[" + strings.Repeat(one+",", 999) + one + "]"
	s.expect(200, "applied", "POST /v1/reports", s.secret[tokens.Device], batch)
	refused := s.expect(429, "reports_per_second", "POST /v1/reports", s.secret[tokens.Device], batch)
	if refused.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	s.expect(200, "unchanged", "POST /v1/reports", s.secret[tokens.Admin], batch)
}
