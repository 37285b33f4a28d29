// Package hub_test runs gateways and hubs as the real binary, against a real nats-server.
package hub_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"siterelay/cmd/test/ports"
	"siterelay/cmd/test/rig"
	"siterelay/relay/event"
	"siterelay/rtc/client"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// process is another program, which runs in dir until the test ends.
type process struct {
	t    testing.TB
	dir  string
	args []string
	cmd  *exec.Cmd
}

func launch(t testing.TB, dir string, args ...string) *process {
	t.Helper()
	p := &process{t: t, dir: dir, args: args}
	t.Cleanup(func() {
		p.kill()
		if log, _ := os.ReadFile(filepath.Join(dir, "log")); t.Failed() {
			t.Logf("%s said:\n%s", filepath.Base(args[0]), log[max(0, len(log)-2000):])
		}
	})
	p.start()
	return p
}

func (p *process) start() {
	p.t.Helper()
	log, err := os.OpenFile(filepath.Join(p.dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(p.t, err)
	defer log.Close()
	p.cmd = exec.Command(p.args[0], p.args[1:]...)
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = p.dir, log, log
	must(p.t, p.cmd.Start())
}

func (p *process) kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill()
		_ = p.cmd.Wait()
		p.cmd = nil
	}
}

type server struct {
	*process
	url string
}

// startNATS starts a server with JetStream in dir.
func startNATS(t testing.TB, dir string, flags ...string) server {
	t.Helper()
	rig.Binary(t)
	address := net.JoinHostPort(rig.LAN, ports.For(t))
	host, port, _ := net.SplitHostPort(address)
	if !slices.Contains(flags, "-c") {
		flags = append(flags, "-js", "-sd", ".")
	}
	p := launch(t, dir, append([]string{rig.Program(t, "nats-server"), "-a", host, "-p", port}, flags...)...)
	awaitPort(t, address)
	return server{p, "nats://" + address}
}

func awaitPort(t testing.TB, address string) {
	t.Helper()
	rig.Await(t, address, func() error {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
		}
		return err
	})
}

func dialNATS(t testing.TB, url string, options ...nats.Option) (*nats.Conn, jetstream.JetStream) {
	t.Helper()
	conn, err := nats.Connect(url, append(options, nats.Timeout(rig.Patience))...)
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(t, err)
	return conn, js
}

// startSite and startHub take more config, which begins inside their own table.
func startSite(t testing.TB, name, url, config string) *rig.Gateway {
	t.Helper()
	return rig.Start(t, rig.Setup{Config: fmt.Sprintf("site = %q\n[uplink]\nurl = %q\n%s", name, url, config)})
}

func startHub(t testing.TB, url, config string) *rig.Gateway {
	t.Helper()
	return rig.Start(t, rig.Setup{Command: []string{"hub", "--nats", url}, Config: "[hub]\n" + config})
}

// state is the data of each entity, and the codes of the stale notices.
type state struct {
	entities map[string]map[string]any
	stale    []string
	seq      int64
}

func stateOf(t testing.TB, g *rig.Gateway) state {
	t.Helper()
	var snapshot struct {
		Seq    int64
		Events []struct {
			Entity string
			Data   map[string]any
		}
		Notices []struct {
			Code  string
			Stale bool
		}
	}
	must(t, json.Unmarshal([]byte(g.Request("/v1/snapshot", nil)), &snapshot))
	s := state{entities: map[string]map[string]any{}, seq: snapshot.Seq}
	for _, e := range snapshot.Events {
		s.entities[e.Entity] = e.Data
	}
	for _, notice := range snapshot.Notices {
		if notice.Stale {
			s.stale = append(s.stale, notice.Code)
		}
	}
	return s
}

type sites map[string]*rig.Gateway

// awaitEqual waits until the hub is live, has every site online, and holds exactly what they hold, field for field.
func awaitEqual(t testing.TB, hub *rig.Gateway, all sites) {
	t.Helper()
	rig.Await(t, "the hub to equal its sites", func() error {
		got, want := stateOf(t, hub), map[string]map[string]any{}
		for name, site := range all {
			if status := got.entities["site/"+name]; status["state"] != "online" || got.stale != nil {
				return fmt.Errorf("site %s is %v, and the hub's notices %v", name, status, got.stale)
			}
			delete(got.entities, "site/"+name)
			for entity, data := range stateOf(t, site).entities {
				for _, key := range []string{"id", "room", "cause"} {
					if id, has := data[key].(string); has {
						data[key] = name + ":" + id
					}
				}
				if strings.HasPrefix(entity, "device/") {
					data["site"] = name
				}
				want[strings.Replace(entity, "/", "/"+name+":", 1)] = data
			}
		}
		for _, entity := range slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got.entities))) {
			if !reflect.DeepEqual(got.entities[entity], want[entity]) {
				return fmt.Errorf("%s is %v, want %v", entity, got.entities[entity], want[entity])
			}
		}
		return nil
	})
}

// awaitState waits for an entity's state and reasons, given as "offline [site_unreachable]".
func awaitState(t testing.TB, g *rig.Gateway, entity, want string) {
	t.Helper()
	rig.Await(t, entity+" to be "+want, func() error {
		data := stateOf(t, g).entities[entity]
		got := fmt.Sprint(data["state"], " ", data["reasons"])
		return rig.Unless(strings.HasPrefix(got, want), got)
	})
}

func awaitStale(t testing.TB, hub *rig.Gateway, want ...string) {
	t.Helper()
	rig.Await(t, fmt.Sprint("the notices ", want), func() error {
		got := stateOf(t, hub).stale
		return rig.Unless(slices.Equal(got, want), fmt.Sprint(got))
	})
}

func command(t testing.TB, g *rig.Gateway, name string, args map[string]any) {
	t.Helper()
	if reply := g.Request("/v1/commands", map[string]any{"id": rand.Text(), "name": name, "args": args}); !strings.Contains(reply, `"ok":true`) {
		t.Fatalf("%s: %s", name, reply)
	}
}

func fill(g *rig.Gateway, count int, state string) {
	var reports []rig.Report
	for i := range count {
		reports = append(reports, rig.Report{Device: fmt.Sprint("till-", i), State: state, Name: fmt.Sprint("Till <", i, ">")})
	}
	g.Report(reports...)
}

func as(t testing.TB, g *rig.Gateway, token string) *client.Gateway {
	t.Helper()
	gateway, err := client.NewGateway(client.Endpoint{URL: g.URL, Token: token})
	must(t, err)
	t.Cleanup(gateway.Close)
	return gateway
}

// ask gives a route's status and body, or its error's message.
func ask(t testing.TB, gateway *client.Gateway, route string, body any) (int, string) {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	reply, err := gateway.Open(t.Context(), method, path, body)
	if refusal, ok := errors.AsType[*client.HTTPError](err); ok {
		return refusal.Status, refusal.Message
	}
	must(t, err)
	defer reply.Close()
	var text bytes.Buffer
	_, err = text.ReadFrom(reply)
	must(t, err)
	return 200, text.String()
}

// viewer is a running client that keeps all that it was told.
type viewer struct {
	*client.Client
	t testing.TB

	mu   sync.Mutex
	told strings.Builder
}

func watch(t testing.TB, gateway *client.Gateway, site string) *viewer {
	v := &viewer{t: t}
	note := func(format string, args ...any) {
		v.mu.Lock()
		defer v.mu.Unlock()
		fmt.Fprintf(&v.told, format+"\n", args...)
	}
	v.Client = client.New(gateway, client.Options{Transport: client.WebRTC, Site: site, OnUpdate: func(u client.Update) {
		if w := u.Welcome; w != nil {
			note("welcome to %s, %s %s, hub %t, typing %t", w.Site, w.Role, w.Actor, w.Hub, w.Typing)
		}
		for _, e := range u.Applied {
			note("%s", event.Encode(e).JSON)
		}
		note("status %s, error %v, leases %v", u.Status, u.Err, u.Leases)
	}})
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { note("ended: %v", v.Run(ctx)) })
	t.Cleanup(func() { stop(); running.Wait() })
	v.await("status live")
	return v
}

func (v *viewer) heard() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.told.String()
}

func (v *viewer) await(text string) {
	v.t.Helper()
	rig.Await(v.t, text, func() error { return rig.Unless(strings.Contains(v.heard(), text), v.heard()) })
}
