package hub_test

import (
	"fmt"
	"syscall"
	"testing"

	"siterelay/cmd/test/rig"
)

func awaitSent(t *testing.T, site *rig.Gateway) {
	t.Helper()
	rig.Await(t, "the acknowledgement", func() error {
		return rig.Unless(site.Metric("uplink_up") == 1 && site.Metric("uplink_backlog_events") == 0, "")
	})
}

func TestD8AHubThatWasAwayShowsNoOldStateAsLive(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	hub, site := startHub(t, server.url, shortSilence), startSite(t, "harbour", server.url, "")
	site.Set("till", "online")
	expectNeverLive := func() {
		t.Helper()
		rig.Await(t, "a live hub", func() error {
			got := stateOf(t, hub)
			if till := got.entities["device/harbour:till"]; got.stale == nil && till["state"] != "unknown" {
				t.Fatalf("a dead site's device is live: %v", till)
			}
			return rig.Unless(got.stale == nil, "")
		})
	}

	awaitEqual(t, hub, sites{"harbour": site})
	hub.Stop(syscall.SIGKILL)
	site.Stop(syscall.SIGKILL)
	hub.Serve()
	expectNeverLive()

	site.Serve()
	awaitEqual(t, hub, sites{"harbour": site})
	server.kill()
	awaitStale(t, hub, "nats")
	site.Stop(syscall.SIGKILL)
	server.start()
	expectNeverLive()
}

func TestANewHubHasTheDevicesOfASiteThatIsDown(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	first, site := startHub(t, server.url, ""), startSite(t, "harbour", server.url, "")
	fill(site, 3, "offline")
	fill(site, 3, "online")
	command(t, site, "device.remove", map[string]any{"device": "till-2"})
	site.Set("till-1", "degraded", "paper_low")
	awaitEqual(t, first, sites{"harbour": site})
	site.Stop(syscall.SIGKILL)

	url, hooks := receiver(t)
	hub := startHub(t, server.url, shortSilence+fmt.Sprintf("[[webhook]]\nurl = %q", url))
	awaitState(t, hub, "site/harbour", "offline [site_unreachable]")
	awaitState(t, hub, "device/harbour:till-1", "unknown [site_unreachable]")
	got := stateOf(t, hub).entities
	if known, _ := got["device/harbour:till-1"]["last_known"].(map[string]any); len(got) != 3 || known["state"] != "degraded" {
		t.Errorf("the hub has %v", got)
	}

	site.Serve()
	awaitEqual(t, hub, sites{"harbour": site})
	expectHooks(t, hooks, "site/harbour offline", "device/harbour:till-1 degraded", "site/harbour online")
}

func TestAYoungGatewayThatIsKilledOfflineLosesNoHistory(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	hub, site := startHub(t, server.url, `site_silence = "1m"`), startSite(t, "harbour", server.url, "")
	awaitEqual(t, hub, sites{"harbour": site})
	site.Set("till", "online")
	awaitSent(t, site)
	server.kill()
	site.Set("till", "offline")
	site.Set("till", "degraded")
	site.Stop(syscall.SIGKILL)
	site.Serve()
	server.start()
	awaitEqual(t, hub, sites{"harbour": site})
	if got, want := statesOf(t, hub, "harbour:till"), "online offline degraded"; got != want {
		t.Errorf("the hub's history is %q, want %q", got, want)
	}
}
