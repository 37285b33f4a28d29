package main

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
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

func TestAgentFeedsTheWatchdogWhileTheGatewayIsAway(t *testing.T) {
	away := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer away.Close()
	dir := orFail(os.MkdirTemp("", "sd")) // t.TempDir is too long for a socket's name
	defer os.RemoveAll(dir)
	systemd := orFail(net.ListenPacket("unixgram", filepath.Join(dir, "s")))
	defer systemd.Close()
	file := filepath.Join(dir, "till.toml")
	orFail(0, os.WriteFile(file, fmt.Appendf(nil, "[[device]]\nid = 'a'\nurl = 'tcp://%s'\n", away.Listener.Addr()), 0o600))
	agent := exec.CommandContext(t.Context(), "siterelay", "agent", "--config", file, "--url", away.URL, "--token", "t")
	agent.Env = append(os.Environ(), "NOTIFY_SOCKET="+systemd.LocalAddr().String(), "WATCHDOG_USEC=200000")
	orFail(0, agent.Start())
	orFail(0, systemd.SetReadDeadline(time.Now().Add(time.Minute)))
	hear := func() string {
		buffer := make([]byte, 64)
		n, _, err := systemd.ReadFrom(buffer)
		if err != nil {
			t.Fatal(err)
		}
		return string(buffer[:n])
	}
	if got := hear() + " " + hear() + " " + hear(); got != "READY=1 WATCHDOG=1 WATCHDOG=1" {
		t.Error(got)
	}
	orFail(0, agent.Process.Signal(os.Interrupt))
	for heard := ""; heard != "STOPPING=1"; {
		heard = hear()
	}
	if err := agent.Wait(); err != nil {
		t.Error(err)
	}
}
