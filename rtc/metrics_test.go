package rtc_test

import (
	"errors"
	"strings"
	"testing"

	"siterelay/relay/tokens"
	"siterelay/rtc"
)

func TestO1MetricsAndClientsShowEachDashboard(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{})
	c := s.live("webrtc", s.secret[tokens.Viewer])
	s.expect(200, "applied", "POST /v1/reports", s.secret[tokens.Device], `[{"device":"a","state":"online"},{"device":"b","state":"offline"}]`)
	c.await("events", `"seq":2`)
	c.write(`{"type":"stats","duplicates":0,"late":0,"gaps":3}`)
	c.write(`{"type":"typing","room":"site","active":true,"n":1}`)
	c.write(`{"type":"ack","seq":1}`)
	c.write(`{"type":"command","id":"last"}`)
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
