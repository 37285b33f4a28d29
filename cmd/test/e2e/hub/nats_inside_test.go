//go:build unix

package hub_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"siterelay/cmd/test/rig"
	"siterelay/relay/join"
	"siterelay/relay/pin"
)

// startJoinedSite gives a gateway that takes config and commands, once the hub has heard from it.
func startJoinedSite(t *testing.T, hub *rig.Gateway, name string) *rig.Gateway {
	site := rig.Start(t, rig.Setup{})
	site.Run("join", hub.Run("sites", "add", name), "--manage", "--max-role", "operator")
	awaitState(t, hub, "site/"+name, "online")
	return site
}

// startReleasedSite gives a gateway of 879ea4e the files of "sites add --manual".
func startReleasedSite(t *testing.T, hub *rig.Gateway, name string) *rig.Gateway {
	add := hub.Command("sites", "add", name, "--manual")
	add.Dir = t.TempDir()
	must(t, add.Run())
	config, err := os.ReadFile(filepath.Join(add.Dir, name+"-uplink.toml"))
	must(t, err)
	caFile := name + "-hub.pem"
	return rig.Start(t, rig.Setup{Binary: rig.Released(t), Config: strings.Replace(string(config), caFile, filepath.Join(add.Dir, caFile), 1)})
}

func TestAReleasedGatewayReportsToNATSInsideAndOutlastsItsFiles(t *testing.T) {
	t.Parallel()
	hub := startHubWithNATSInside(t, "")
	market := startReleasedSite(t, hub, "market")
	market.Set("till", "online")
	awaitEqual(t, hub, sites{"market": market})
	awaitText(t, hub, "/v1/sites", `"cannot":[`)

	hub.Stop(syscall.SIGKILL)
	must(t, os.RemoveAll(filepath.Join(hub.DataDir, "nats")))
	market.Set("till", "degraded")
	market.Set("till", "offline")
	hub.Serve()
	awaitEqual(t, hub, sites{"market": market})
	if got := historyOf(t, hub, "market:till"); got != "online degraded offline" {
		t.Errorf("the hub's history is %q", got)
	}
}

func TestASiteThatFloodsLeavesAnotherOnlineAndCurrent(t *testing.T) {
	t.Parallel()
	hub := startHubWithNATSInside(t, "")
	harbour := startJoinedSite(t, hub, "harbour")
	code, err := join.ParseCode(hub.Run("sites", "add", "market"))
	must(t, err)
	market, err := join.Redeem(t.Context(), code)
	must(t, err)

	ctx, stop := context.WithCancel(t.Context())
	var flooding sync.WaitGroup
	defer flooding.Wait()
	defer stop()
	// Each new connection ends the site's oldest.
	flooding.Go(func() {
		for pace := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-pace {
			flooding.Go(func() { flood(ctx, market) })
		}
	})
	rig.Await(t, "the flood to be slowed", func() error {
		return rig.Unless(strings.Contains(hub.Log(), `is being slowed" site=market`), "")
	})

	before := stateOf(t, hub).entities["site/harbour"]["since"]
	for i := range 10 {
		state := []string{"online", "offline"}[i%2]
		harbour.Set("till", state)
		awaitState(t, hub, "device/harbour:till", state)
	}
	checkOrdersArrive(t, hub, "harbour")
	after := stateOf(t, hub)
	if site := after.entities["site/harbour"]; site["since"] != before || site["notices"] != nil || after.stale != nil {
		t.Errorf("harbour is %v, and the hub's notices are %v", site, after.stale)
	}

	// Nor is a gateway kept out that connects now.
	harbour.Stop(syscall.SIGKILL)
	harbour.Serve()
	harbour.Set("scanner", "online")
	awaitState(t, hub, "device/harbour:scanner", "online")
}

// flood sends beats and events on one connection as fast as the hub takes them, until it is cut or ctx ends.
func flood(ctx context.Context, site join.Credential) {
	authority, _ := pin.Parse(site.Pin)
	conn, err := nats.Connect(site.URL, nats.UserInfo(site.Site, site.Password), nats.Secure(authority.TrustAsAuthority()),
		nats.NoReconnect(), nats.FlusherTimeout(time.Second))
	if err != nil {
		return
	}
	defer conn.Close()
	beat := []byte(`{"head":{"epoch":"e","seq":1},"time":1}`)
	entry := fmt.Appendf(nil, `{"type":"snapshot","epoch":"e","seq":1,"done":true,"events":[{"seq":1,"type":"device.status",`+
		`"entity":"device/till","data":{"id":"till","kind":"other","state":"offline","detail":"%0200d"}}]}`, 0)
	for ctx.Err() == nil {
		if conn.Publish("siterelay.beat."+site.Site, beat) != nil || conn.Publish("siterelay.log."+site.Site, entry) != nil {
			return
		}
	}
}
