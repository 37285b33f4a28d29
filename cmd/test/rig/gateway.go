//go:build unix

package rig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"siterelay/cmd/test/ports"
)

// Gateway is the binary, serving from a folder of its own until the test ends.
type Gateway struct {
	// URL has no final slash.
	URL string
	// Config is the path of the config file.
	Config string
	// DataDir is the data folder.
	DataDir string
	// ICEPort is the UDP and TCP port of WebRTC.
	ICEPort string
	// Admin is the token that Request uses. Its actor is "admin".
	Admin string
	// Welcome is what `init` printed, if Setup.Init is set.
	Welcome string
	// Binary is what runs. A test changes it to play an upgrade.
	Binary string

	t       testing.TB
	dir     string
	args    []string
	process *exec.Cmd
}

// Setup describes a gateway. The zero value is `serve` on loopback with an empty config.
type Setup struct {
	// Config is TOML.
	Config string
	// Init has `init` write the config, in place of Config.
	Init bool
	// Host is the address to listen on. For any but loopback, Config must turn TLS off.
	Host string
	// Command takes the place of "serve", as in {"hub", "--nats", url}.
	Command []string
	// Binary takes the place of the one that was built for the test.
	Binary string
}

// Start starts a gateway and waits until it is healthy.
func Start(t testing.TB, setup Setup) *Gateway {
	t.Helper()
	Binary(t)
	if setup.Host == "" {
		setup.Host = "127.0.0.1"
	}
	if setup.Command == nil {
		setup.Command = []string{"serve"}
	}
	// A test's own folder can be too long for the path of the gateway's socket.
	dir, err := os.MkdirTemp("", "gateway")
	if err != nil {
		t.Fatal(err)
	}
	listen := net.JoinHostPort(setup.Host, ports.For(t))
	g := &Gateway{
		URL:     "http://" + listen,
		Config:  filepath.Join(dir, "siterelay.toml"),
		DataDir: filepath.Join(dir, "data"),
		ICEPort: ports.For(t),
		Binary:  cmp.Or(setup.Binary, Binary(t)),
		t:       t,
		dir:     dir,
	}
	g.args = append(setup.Command, "--listen", listen, "--ice-listen", ":"+g.ICEPort)
	t.Cleanup(func() {
		g.Stop(syscall.SIGKILL)
		if log := g.Log(); t.Failed() {
			t.Logf("the gateway said:\n%s", log[max(0, len(log)-3000):])
		}
		os.RemoveAll(dir)
	})
	if setup.Init {
		g.Welcome = g.Run("init", "--yes", "--admin", "manager", "--listen", listen, "--ice-listen", ":"+g.ICEPort)
	} else if err := os.WriteFile(g.Config, []byte(setup.Config), 0o600); err != nil {
		t.Fatal(err)
	}
	g.Admin = g.Token("admin", "admin")
	g.Serve()
	return g
}

// Command gives a run of the binary with this gateway's config and data folder.
func (g *Gateway) Command(args ...string) *exec.Cmd {
	return exec.Command(g.Binary, append([]string{"--config", g.Config, "--data-dir", g.DataDir}, args...)...)
}

// Run runs a command that must succeed, and gives its output without the final newline.
func (g *Gateway) Run(args ...string) string {
	g.t.Helper()
	var complaint bytes.Buffer
	cmd := g.Command(args...)
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		g.t.Fatalf("siterelay %s: %v\n%s", strings.Join(args, " "), err, &complaint)
	}
	return strings.TrimSpace(string(output))
}

// Token creates a token.
func (g *Gateway) Token(name, role string) string {
	g.t.Helper()
	return g.Run("token", "create", name, "--role", role)
}

// Serve starts the gateway again after Stop, on the same ports and data.
func (g *Gateway) Serve() {
	g.t.Helper()
	log, err := os.OpenFile(filepath.Join(g.dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		g.t.Fatal(err)
	}
	defer log.Close()
	cmd := g.Command(g.args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		g.t.Fatal(err)
	}
	g.process = cmd
	Await(g.t, "a healthy gateway", func() error {
		_, err := g.request("/healthz", nil)
		return err
	})
}

// Signal sends the gateway a signal, such as SIGCONT or SIGHUP.
func (g *Gateway) Signal(signal syscall.Signal) { _ = g.process.Process.Signal(signal) }

// Freeze stops the gateway until SIGCONT. It waits for that, since a process runs on for a moment after the signal.
func (g *Gateway) Freeze() {
	g.t.Helper()
	g.Signal(syscall.SIGSTOP)
	if _, err := syscall.Wait4(g.process.Process.Pid, nil, syscall.WUNTRACED, nil); err != nil {
		g.t.Fatalf("freeze the gateway: %v", err)
	}
}

// Stop sends a signal that ends the gateway, and waits for the end.
func (g *Gateway) Stop(signal syscall.Signal) {
	if g.process != nil {
		g.Signal(signal)
		_ = g.process.Wait()
		g.process = nil
	}
}

// Log gives all that the gateway has written.
func (g *Gateway) Log() string {
	log, _ := os.ReadFile(filepath.Join(g.dir, "log"))
	return string(log)
}

// Request posts body as JSON, or gets the path when body is nil. It must succeed, and gives the reply.
func (g *Gateway) Request(path string, body any) string {
	g.t.Helper()
	reply, err := g.request(path, body)
	if err != nil {
		g.t.Fatal(err)
	}
	return reply
}

func (g *Gateway) request(path string, body any) (string, error) {
	method := http.MethodGet
	var content []byte
	if body != nil {
		method = http.MethodPost
		content, _ = json.Marshal(body) // what cannot be encoded is refused by the gateway
	}
	request, err := http.NewRequest(method, g.URL+path, bytes.NewReader(content))
	if err != nil {
		return "", err
	}
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+g.Admin)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: Patience, Transport: &http.Transport{}}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, reply)
	}
	return string(reply), err
}

// Report is one entry of POST /v1/reports.
type Report struct {
	Device  string            `json:"device"`
	State   string            `json:"state"`
	Reasons []string          `json:"reasons,omitempty"`
	Name    string            `json:"name,omitempty"`
	Kind    string            `json:"kind,omitempty"`
	Detail  string            `json:"detail,omitempty"`
	Info    map[string]string `json:"info,omitempty"`
	Levels  map[string]int    `json:"levels,omitempty"`
	Group   string            `json:"group,omitempty"`
}

// Report sends up to 1,000 reports, none of which may be rejected.
func (g *Gateway) Report(reports ...Report) {
	g.t.Helper()
	if reply := g.Request("/v1/reports", reports); strings.Contains(reply, `"rejected"`) {
		g.t.Fatalf("a report was rejected: %.500s", reply)
	}
}

// Set reports one device's state.
func (g *Gateway) Set(device, state string, reasons ...string) {
	g.t.Helper()
	g.Report(Report{Device: device, State: state, Reasons: reasons})
}

// Metric gives the sum of the samples whose name and labels start with prefix, after "siterelay_".
func (g *Gateway) Metric(prefix string) (sum float64) {
	g.t.Helper()
	for line := range strings.Lines(g.Request("/metrics", nil)) {
		if fields := strings.Fields(line); strings.HasPrefix(line, "siterelay_"+prefix) {
			value, _ := strconv.ParseFloat(fields[len(fields)-1], 64)
			sum += value
		}
	}
	return sum
}
