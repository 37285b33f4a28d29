package app

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestConfiguredReceiversHearOfAReport(t *testing.T) {
	t.Parallel()
	received := make(chan string, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- fmt.Sprintf("%s signed=%t %s", r.URL.Path, r.Header.Get("webhook-signature") != "", body)
	}))
	t.Cleanup(receiver.Close)
	sources := sourcesFor(t, fmt.Sprintf(`
		site = "quay"
		heartbeat_url = "%[1]s/beat"
		webhook = [{ url = "%[1]s/hook", secret = "s" }]
		alert = [{ type = "slack", url = "%[1]s/chat", hold = "0s" }]
		device = [{ id = "till", url = "push:", name = "Till 1" }]
		token = [{ name = "till", role = "device", hash = "sha256:%[2]x" }]`, receiver.URL, sha256.Sum256([]byte("token"))))
	gateway := startApp(t, Gateway{}, loader(sources))
	report := httptest.NewRequest(http.MethodPost, "/v1/reports", strings.NewReader(`{"device":"till","state":"offline","reasons":["paper_out"]}`))
	report.Header.Set("Authorization", "Bearer token")
	gateway.server.ServeHTTP(httptest.NewRecorder(), report)

	var all string
	for _, want := range []string{
		"/beat signed=false",
		`/hook signed=true {"type":"device.transition","site":"quay","from":"unknown","to":"offline","event":{"id":`,
		`"text":"quay: Till 1 is offline: out of paper."`,
	} {
		for !strings.Contains(all, want) {
			select {
			case message := <-received:
				all += message + "\n"
			case <-time.After(time.Minute):
				t.Fatalf("no %s in\n%s", want, all)
			}
		}
	}
}
