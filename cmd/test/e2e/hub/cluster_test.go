//go:build unix

package hub_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"siterelay/cmd/test/ports"
	"siterelay/cmd/test/rig"
)

// nodeHosts stand for three machines. The first takes over the hub's address, the only one that the sites were given.
var nodeHosts = []string{"127.0.3.1", "127.0.3.2", "127.0.3.3"}

func TestAChainMovesToAClusterAndLosesNothingAsEachNodeIsKilled(t *testing.T) {
	t.Parallel()
	port, monitorPort := ports.For(t), ports.For(t)
	hub := rig.Start(t, rig.Setup{Command: []string{"hub", "--sites-listen", net.JoinHostPort(nodeHosts[0], port)}, Config: `hub.site_silence = "1m"`})
	all := sites{"market": startReleasedSite(t, hub, "market"), "harbour": startJoinedSite(t, hub, "harbour")}
	for _, site := range all {
		site.Set("till", "online")
	}
	awaitEqual(t, hub, all)

	exported := filepath.Join(filepath.Dir(hub.Config), "conf.d")
	hub.Run("sites", "export-nats", exported, "--servers", strings.Join(nodeHosts, ","))
	hub.Stop(syscall.SIGTERM)
	stopChanges := keepChanging(t, all)
	var nodes []*process
	for i, host := range nodeHosts {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS(exported)))
		nodes = append(nodes, launch(t, dir, rig.Program(t, "nats-server"), "-c", fmt.Sprintf("node-%d.conf", i+1),
			"-a", host, "--cluster_listen", "nats://"+host+":6222", "-m", monitorPort))
	}
	hub.Serve()
	awaitFlow(t, hub, all)

	// Whichever node leads the stream stays its leader until its turn comes.
	for _, node := range nodes {
		awaitThreeCopies(t, monitorPort)
		node.kill()
		awaitFlow(t, hub, all)
		node.start()
	}
	awaitThreeCopies(t, monitorPort)
	stopChanges()
	awaitEqual(t, hub, all)
	for name, site := range all {
		if got, want := changesOf(t, hub, name+":till"), changesOf(t, site, "till"); !slices.Equal(got, want) {
			t.Errorf("%s made the changes %v, and the hub's history has %v", name, want, got)
		}
	}

	checkOrdersArrive(t, hub, "harbour")
	if said, err := hub.Command("sites", "add", "late").CombinedOutput(); err == nil || !strings.Contains(string(said), "outside NATS") {
		t.Errorf("sites add: %v: %s", err, said)
	}
}

// keepChanging changes each site's till several times a second, with a number in its detail.
func keepChanging(t *testing.T, all sites) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var changing sync.WaitGroup
	for _, site := range all {
		gateway := clientOf(t, site, site.Admin)
		changing.Go(func() {
			pace := time.Tick(150 * time.Millisecond)
			for i := 1; ctx.Err() == nil; i++ {
				report := rig.Report{Device: "till", State: []string{"online", "degraded"}[i%2], Detail: fmt.Sprint(i)}
				reply, err := gateway.Open(context.WithoutCancel(ctx), http.MethodPost, "/v1/reports", []rig.Report{report})
				if err != nil {
					t.Error(err)
					return
				}
				reply.Close()
				<-pace
			}
		})
	}
	stop = func() {
		cancel()
		changing.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// changesOf gives the details in a device's history, newest first.
func changesOf(t *testing.T, g *rig.Gateway, device string) (details []string) {
	var history struct {
		Events []struct{ Data struct{ Detail string } }
	}
	must(t, json.Unmarshal([]byte(g.Request("/v1/history?limit=1000&device="+device, nil)), &history))
	for _, e := range history.Events {
		details = append(details, e.Data.Detail)
	}
	return details
}

// awaitFlow waits until the hub has a change of each site's that was made after the call.
func awaitFlow(t *testing.T, hub *rig.Gateway, all sites) {
	t.Helper()
	for name, site := range all {
		earlier := changesOf(t, site, "till")
		rig.Await(t, "a new change from "+name, func() error {
			detail, _ := stateOf(t, hub).entities["device/"+name+":till"]["detail"].(string)
			return rig.Unless(!slices.Contains(earlier, detail), detail)
		})
	}
}

// awaitThreeCopies waits as an admin would before stopping the next node: until each has the stream, and says that it is healthy.
func awaitThreeCopies(t *testing.T, monitorPort string) {
	t.Helper()
	for _, host := range nodeHosts {
		rig.Await(t, host+" to have caught up", func() error {
			reply, err := http.Get("http://" + net.JoinHostPort(host, monitorPort) + "/healthz")
			if err != nil {
				return err
			}
			defer reply.Body.Close()
			return rig.Unless(reply.StatusCode == http.StatusOK, reply.Status)
		})
	}
}
