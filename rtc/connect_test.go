package rtc_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"siterelay/relay/tokens"
	"siterelay/rtc"
	"siterelay/rtc/client"
)

func TestStatusCommandsAndTypingFlow(t *testing.T) {
	t.Parallel()
	onBothTransports(t, func(t *testing.T, transport string) {
		s := newTestServer(t, rtc.Options{})
		typist, reader := s.live(transport, s.secret[tokens.Operator]), s.live(transport, s.secret[tokens.Viewer])
		must(t, typist.SendTyping([]byte(`{"type":"typing","room":"site","active":true,"n":1,"actor":"boss"}`)))
		reader.await("leases", `"room":"site","actor":"operator"`)
		// Longer than the first read buffers.
		note := strings.Repeat(`\u00e9`, 4000)
		typist.write(`{"type":"command","id":"1","name":"note.save","args":{"room":"site","text":"%s"}}`, note)
		typist.await("result", `"ok":true`)
		reader.await("events", strings.Repeat("é", 4000))

		typist.write(`not JSON`)
		typist.await("closing", `"protocol_error"`)
		s.expect(200, "applied", "POST /v1/reports", s.secret[tokens.Device], `{"device":"a","state":"online"}`)
		reader.await("events", `"after":1,"seq":2`)
		reader.write(`{"type":"ack","seq":2}`)
		reader.write(`{"type":"command","id":"after the ack"}`)
		reader.await("result")
		s.Close()
		reader.await("closing", `"reason":"shutdown","retry":true`, `"seq":2`)
	})
}

func TestS14RevokingOrExpiryClosesConnections(t *testing.T) {
	t.Parallel()
	onBothTransports(t, func(t *testing.T, transport string) {
		s := newTestServer(t, rtc.Options{})
		revoked, other := s.live(transport, s.secret[tokens.Operator]), s.live(transport, s.secret[tokens.Viewer])
		s.revoke("operator")
		revoked.await("closing", `"reason":"revoked","epoch"`)

		declared := tokens.Token{Name: "wall", Scope: tokens.Scope{Role: tokens.Admin}, Hash: tokens.Hash("secret")}
		s.tokens.Declare([]tokens.Token{declared})
		wall := s.live(transport, "secret")
		declared.Role = tokens.Viewer
		s.tokens.Declare([]tokens.Token{declared})
		wall.await("closing", `"reason":"token_changed","retry":true`)

		wall = s.live(transport, "secret")
		declared.Expires = time.Now()
		s.tokens.Declare([]tokens.Token{declared})
		wall.await("closing", `"reason":"revoked"`)
		other.write(`{"type":"snapshot"}`)
		other.await("snapshot")
	})
}

func TestS14AChangedTokenClosesOnlyTheConnectionsWithItsOldRights(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{})
	declared := tokens.Token{Name: "wall", Scope: tokens.Scope{Role: tokens.Admin}, Hash: tokens.Hash("secret")}
	s.tokens.Declare([]tokens.Token{declared})
	before := s.live("websocket", "secret")
	declared.Role = tokens.Viewer
	s.tokens.Declare([]tokens.Token{declared})
	after := s.live("websocket", "secret")
	before.await("closing", `"reason":"token_changed"`)

	// Only the next check of the tokens could give this reason.
	s.tokens.Declare(nil)
	after.await("closing", `"reason":"revoked"`)
}

func TestPeerLimitsRefuseQuicklyAndFreeUp(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{Limits: rtc.Limits{Peers: 3, PeersPerToken: 2}})
	refused := func(role tokens.Role, status int) {
		t.Helper()
		for _, transport := range []string{"webrtc", "websocket"} {
			_, err := s.dial(transport, s.secret[role])
			if refusal, ok := errors.AsType[*client.HTTPError](err); !ok || refusal.Status != status {
				t.Fatalf("%s as %s: %v, want %d", transport, role, err, status)
			}
		}
	}
	first := s.live("webrtc", s.secret[tokens.Viewer])
	s.live("websocket", s.secret[tokens.Viewer])
	refused(tokens.Viewer, http.StatusTooManyRequests)
	s.live("webrtc", s.secret[tokens.Operator])
	refused(tokens.Admin, http.StatusServiceUnavailable)
	first.Close()
	eventually(t, func() error {
		_, err := s.dial("websocket", s.secret[tokens.Viewer])
		return err
	})
}

// bareOffer is from a peer that will never connect.
func bareOffer(extra string) string {
	body, _ := json.Marshal(map[string]string{"type": "offer", "sdp": strings.ReplaceAll(`v=0
o=- 1 1 IN IP4 0.0.0.0
s=-
t=0 0
a=group:BUNDLE 0
m=application 9 UDP/DTLS/SCTP webrtc-datachannel
c=IN IP4 0.0.0.0
a=ice-ufrag:abcd
a=ice-pwd:abcdefghijklmnopqrstuvwx
a=fingerprint:sha-256 `+strings.Repeat("AB:", 31)+`AB
a=setup:actpass
a=mid:0
a=sctp-port:5000
`+extra, "\n", "\r\n")})
	return string(body)
}

func TestAnswerNamesOnePortAndHalfOpenPeersAreBounded(t *testing.T) {
	t.Parallel()
	s := newTestServer(t, rtc.Options{Advertise: []string{"127.0.0.9", "127.0.0.8:443"}, Limits: rtc.Limits{Handshakes: 2}})
	viewer := s.secret[tokens.Viewer]
	for _, bad := range []string{
		`{}`, `{"type":"offer","sdp":"junk"}`, `{"type":"offer","sdp":"\nm=application junk"}`,
		bareOffer("m=audio 9 UDP/TLS/RTP/SAVPF 0\n"), strings.Replace(bareOffer(""), "a=fingerprint", "a=other", 1),
	} {
		s.expect(400, "invalid", "POST /v1/connect", viewer, bad)
	}
	s.expect(413, "64 KiB", "POST /v1/connect", viewer, bareOffer(strings.Repeat("a=x\n", 20000)))
	answer := s.expect(200, "a=ice-lite", "POST /v1/connect", viewer, bareOffer("")).body
	port := s.ICEAddress().Port()
	for _, want := range []string{
		"a=max-message-size:65536", fmt.Sprintf(" 127.0.0.1 %d typ host\\r", port), fmt.Sprintf(" 127.0.0.1 %d typ host tcptype passive", port),
		fmt.Sprintf(" 127.0.0.9 %d typ host", port), " 127.0.0.8 443 typ host",
	} {
		if !strings.Contains(answer, want) {
			t.Errorf("the answer lacks %q:\n%s", want, answer)
		}
	}
	s.expect(200, "answer", "POST /v1/connect", viewer, bareOffer(""))
	s.expect(503, "too_many_handshakes", "POST /v1/connect", viewer, bareOffer(""))
}
