package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"siterelay/devices"
)

func agentFor(t *testing.T, device, gateway string) *exec.Cmd {
	file := filepath.Join(t.TempDir(), "till.toml")
	orFail(0, os.WriteFile(file, []byte("[[device]]\nid = 'a'\n"+device), 0o600))
	return exec.CommandContext(t.Context(), "siterelay", "agent", "--config", file, "--url", gateway, "--token", "sr_t0ken", "--heartbeat", "300ms")
}

func TestAThawedAgentRepeatsNothingFromBeforeItsFreeze(t *testing.T) {
	t.Parallel()
	states := make(chan devices.State, 1000)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var batch []devices.Reading
		orFail(0, json.NewDecoder(r.Body).Decode(&batch))
		_ = json.NewEncoder(w).Encode(map[string]any{"results": make([]struct{}, len(batch))})
		for _, report := range batch {
			states <- report.State
		}
	}))
	defer gateway.Close()
	device := orFail(net.Listen("tcp", "127.0.0.1:0"))
	agent := agentFor(t, fmt.Sprintf("url = 'tcp://%s'\ninterval = '1h'\nfailures = 1\n", device.Addr()), gateway.URL)
	orFail(0, agent.Start())
	defer func() { _ = agent.Process.Kill(); _ = agent.Wait() }()
	if first := <-states; first != devices.Online {
		t.Fatal(first)
	}
	orFail(0, agent.Process.Signal(syscall.SIGSTOP))
	device.Close()
	time.Sleep(2 * time.Second) // the freeze, which outlasts the agent's silence limit
	for len(states) > 0 {
		<-states
	}
	orFail(0, agent.Process.Signal(syscall.SIGCONT))
	if next := <-states; next != devices.Offline {
		t.Errorf("it reports %s", next)
	}
}

func TestAgentLogsNeitherItsTokenNorACardNumber(t *testing.T) {
	t.Parallel()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, `{"error":{"message":"blocked 4242 4242 4242 4242 from %s"}}`, r.Header.Get("Authorization"))
	}))
	defer proxy.Close()
	out, _ := agentFor(t, fmt.Sprintf("url = 'tcp://%s'\n", proxy.Listener.Addr()), proxy.URL).CombinedOutput()
	if !bytes.Contains(out, []byte("blocked")) || bytes.Contains(out, []byte("4242 4242")) || bytes.Contains(out, []byte("t0ken")) {
		t.Errorf("%s", out)
	}
}

func TestProbeMasksACardNumber(t *testing.T) {
	t.Parallel()
	const card = "4242 4242 4242 4242"
	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":{"status":"ONLINE","state":"`+card+`","firmware_version":"v `+card+`"}}`)
	}))
	defer cloud.Close()
	for _, flag := range []string{"--trace", "--json"} {
		out := string(orFail(exec.CommandContext(t.Context(), "siterelay", "probe", "sumup://M1/rdr_1?api_key=k&api_url="+cloud.URL, flag).CombinedOutput()))
		if strings.Contains(out, card) || !strings.Contains(out, "v [card number]") {
			t.Error(out)
		}
	}
}
