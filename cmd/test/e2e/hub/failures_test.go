package hub_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/cmd/test/ports"
	"siterelay/cmd/test/rig"
)

const stream = "SITERELAY"

// statesOf gives a device's states in the hub's history, oldest first.
func statesOf(t *testing.T, hub *rig.Gateway, device string) string {
	t.Helper()
	var history struct {
		Events []struct{ Data struct{ State string } }
	}
	must(t, json.Unmarshal([]byte(hub.Request("/v1/history?device="+device, nil)), &history))
	var states []string
	for _, e := range slices.Backward(history.Events) {
		states = append(states, e.Data.State)
	}
	return strings.Join(states, " ")
}

func TestHubEndsEqualThroughKilledGatewaysHubsAndServers(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	// The sites come first, with no stream to write to. One has more than a page of devices.
	harbour, market := startSite(t, "harbour", server.url, ""), startSite(t, "market", server.url, "")
	all := sites{"harbour": harbour, "market": market}
	fill(harbour, 600, "online")
	fill(market, 3, "degraded")
	command(t, market, "note.save", map[string]any{"room": "site", "text": "Roof leaks"})
	command(t, market, "maintenance.start", map[string]any{"device": "till-1", "reason": "New roll"})
	hub := startHub(t, server.url, `site_silence = "1m"`)
	awaitEqual(t, hub, all)

	// A killed gateway sends again what it has sent, under a new epoch that the stream's own dedupe does not know.
	harbour.Set("till-0", "offline")
	harbour.Set("till-0", "online")
	awaitEqual(t, hub, all)
	harbour.Stop(syscall.SIGKILL)
	harbour.Serve()
	harbour.Set("till-0", "degraded")
	awaitEqual(t, hub, all)

	hub.Stop(syscall.SIGKILL)
	harbour.Set("till-0", "offline")
	harbour.Set("till-0", "online")
	command(t, market, "device.remove", map[string]any{"device": "till-2"})
	hub.Serve()
	awaitEqual(t, hub, all)

	server.kill()
	harbour.Set("till-0", "offline")
	harbour.Set("till-0", "degraded")
	rig.Await(t, "a backlog", func() error {
		return rig.Unless(harbour.Metric("uplink_up") == 0 && harbour.Metric("uplink_backlog_events") >= 2, "")
	})
	server.start()
	awaitEqual(t, hub, all)
	if got, want := statesOf(t, hub, "harbour:till-0"), "online offline online degraded offline online offline degraded"; got != want {
		t.Errorf("the hub's history is %q, want each change once: %q", got, want)
	}

	second := startHub(t, server.url, "")
	market.Set("till-0", "offline", "paper_out")
	awaitEqual(t, second, all)
	awaitEqual(t, hub, all)
}

func TestHubEndsEqualAfterARestoreATrimAndADeletedStream(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	hub, site := startHub(t, server.url, ""), startSite(t, "harbour", server.url, "[status]\nkeep_events = 20")
	all, backup := sites{"harbour": site}, filepath.Join(t.TempDir(), "backup.db")
	fill(site, 3, "online")
	awaitEqual(t, hub, all)
	// The backup has a stored cursor, and the epoch that goes on after it.
	site.Stop(syscall.SIGTERM)
	site.Serve()
	site.Run("backup", backup)
	site.Set("later", "online")
	command(t, site, "note.save", map[string]any{"room": "later", "text": "Not in the backup"})
	site.Set("till-0", "offline")
	awaitEqual(t, hub, all)

	// With the hub away, the restored site reaches the same seq again by other events.
	hub.Stop(syscall.SIGTERM)
	site.Stop(syscall.SIGKILL)
	site.Run("restore", backup)
	site.Serve()
	fill(site, 3, "degraded")
	hub.Serve()
	awaitEqual(t, hub, all)

	server.kill()
	command(t, site, "device.remove", map[string]any{"device": "till-2"})
	for i := range 30 {
		site.Set("till-1", []string{"online", "offline"}[i%2])
	}
	server.start()
	awaitEqual(t, hub, all)

	// The stream goes with a change in it that the hub never read, and the site has nothing more to say.
	_, js := dialNATS(t, server.url)
	hub.Stop(syscall.SIGTERM)
	command(t, site, "device.remove", map[string]any{"device": "till-1"})
	awaitSent(t, site)
	must(t, js.DeleteStream(t.Context(), stream))
	hub.Serve()
	awaitEqual(t, hub, all)

	must(t, js.DeleteStream(t.Context(), stream))
	site.Set("till-0", "online")
	awaitEqual(t, hub, all)

	hub.Stop(syscall.SIGKILL)
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(hub.Config), "data", "siterelay.db*"))
	for _, file := range files {
		must(t, os.Remove(file))
	}
	hub.Serve()
	awaitEqual(t, hub, all)
}

func TestHubEndsEqualWhenAClusterLosesItsLeader(t *testing.T) {
	t.Parallel()
	rig.Binary(t)
	var routes, urls []string
	for range 3 {
		routes = append(routes, "nats://127.0.0.1:"+ports.For(t))
	}
	nodes := map[string]server{}
	for i, route := range routes {
		name := fmt.Sprint("node", i)
		nodes[name] = startNATS(t, t.TempDir(), "-n", name, "--cluster_name", "chain", "--cluster", route, "--routes", strings.Join(routes, ","))
		urls = append(urls, nodes[name].url)
	}
	url := strings.Join(urls, ",")
	hub, site := startHub(t, url, "replicas = 3\nsite_silence = \"1m\""), startSite(t, "harbour", url, "")
	site.Set("till", "online")
	awaitEqual(t, hub, sites{"harbour": site})

	_, js := dialNATS(t, url)
	leader := func() (name string) {
		rig.Await(t, "a leader with two followers on record", func() error {
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
			defer cancel()
			found, err := js.Stream(ctx, stream)
			if err != nil {
				return err
			}
			cluster := found.CachedInfo().Cluster
			name = cluster.Leader
			return rig.Unless(name != "" && len(cluster.Replicas) == 2 &&
				slices.ContainsFunc(cluster.Replicas, func(p *jetstream.PeerInfo) bool { return p.Current }), fmt.Sprint(cluster))
		})
		return name
	}
	first, want := leader(), "online"
	for i := range 20 {
		if i == 10 {
			nodes[first].kill()
		}
		state := []string{"offline", "online"}[i%2]
		site.Set("till", state)
		want += " " + state
	}
	awaitEqual(t, hub, sites{"harbour": site})
	if got := statesOf(t, hub, "harbour:till"); got != want {
		t.Errorf("the hub's history is %q, want each change once: %q", got, want)
	}
	if leader() == first {
		t.Errorf("%s is dead and still leads", first)
	}
}
