package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"siterelay/config"
)

func TestConfiguredReceiversHearOfAReport(t *testing.T) {
	heard := make(chan string, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		heard <- fmt.Sprintf("%s signed=%t %s", r.URL.Path, r.Header.Get("webhook-signature") != "", body)
	}))
	defer receiver.Close()
	file := filepath.Join(t.TempDir(), "siterelay.toml")
	err := os.WriteFile(file, fmt.Appendf(nil, `
		site = "quay"
		data_dir = "data"
		ice_listen = "127.0.0.1:0"
		log_level = "error"
		heartbeat_url = "%[1]s/beat"
		webhook = [{ url = "%[1]s/hook", secret = "s" }]
		alert = [{ type = "slack", url = "%[1]s/chat", hold = "0s" }]
		device = [{ id = "till", url = "push:", name = "Till 1" }]
		token = [{ name = "till", role = "device", hash = "sha256:%[2]x" }]`, receiver.URL, sha256.Sum256([]byte("token"))), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	g := &gateway{reread: func() (*config.Config, error) {
		return config.Load(config.Sources{File: file, Env: func(string) (string, bool) { return "", false }})
	}}
	if err := g.open(); err != nil {
		t.Fatal(err)
	}
	defer g.close()
	report := httptest.NewRequest(http.MethodPost, "/v1/reports", strings.NewReader(`{"device":"till","state":"offline","reasons":["paper_out"]}`))
	report.Header.Set("Authorization", "Bearer token")
	g.server.ServeHTTP(httptest.NewRecorder(), report)

	var all string
	for _, want := range []string{
		"/beat signed=false",
		`/hook signed=true {"type":"device.transition","site":"quay","from":"unknown","to":"offline","event":{"id":`,
		`"text":"quay: Till 1 is offline: out of paper."`,
	} {
		for !strings.Contains(all, want) {
			select {
			case message := <-heard:
				all += message + "\n"
			case <-time.After(time.Minute):
				t.Fatalf("no %s in\n%s", want, all)
			}
		}
	}
}
