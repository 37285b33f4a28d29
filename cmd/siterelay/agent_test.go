package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAgentGivesItsTokenOnlyToThePinnedCertificate(t *testing.T) {
	tokens := make(chan string, 8)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tokens <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "till.toml")
	orFail(0, os.WriteFile(file, fmt.Appendf(nil, "[[device]]\nid = 'a'\nurl = 'tcp://%s'\n", server.Listener.Addr()), 0o600))
	run := func(pin string) string {
		agent := exec.CommandContext(t.Context(), "siterelay", "agent", "--config", file,
			"--url", server.URL, "--token", "t0ken", "--fingerprint", pin)
		out, _ := agent.CombinedOutput()
		if agent.ProcessState.ExitCode() != 1 || strings.Contains(string(out), "t0ken") {
			t.Errorf("%v: %s", agent.ProcessState, out)
		}
		return string(out)
	}
	for _, pin := range []string{"", strings.Repeat("ab", 32)} {
		if out := run(pin); len(tokens) > 0 || !strings.Contains(out, "certificate") {
			t.Errorf("%d requests with the pin %q: %s", len(tokens), pin, out)
		}
	}
	if out := run(fmt.Sprintf("%x", sha256.Sum256(server.Certificate().Raw))); len(tokens) != 1 || <-tokens != "Bearer t0ken" || !strings.Contains(out, "401") {
		t.Errorf("with the right pin: %s", out)
	}
}
