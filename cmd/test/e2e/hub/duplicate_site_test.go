//go:build unix

package hub_test

import (
	"net/http"
	"os"
	"syscall"
	"testing"

	"siterelay/cmd/test/ports"
	"siterelay/cmd/test/rig"
)

func TestTwoGatewaysUnderOneNameAreReported(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	url, hooks := startReceiver(t)
	hub := startHub(t, server.url, "site_silence = \"8s\"\n"+webhookConfig(url))
	first := startSite(t, "harbour", server.url, "")
	first.Set("till", "online")
	awaitEqual(t, hub, sites{"harbour": first})

	// The second has a state of its own by the time that it first reaches NATS.
	clone := startSite(t, "harbour", "nats://127.0.0.1:"+ports.For(t), "")
	clone.Set("till", "degraded")
	clone.Stop(syscall.SIGTERM)
	config, err := os.ReadFile(first.Config)
	must(t, err)
	must(t, os.WriteFile(clone.Config, config, 0o600))
	// The first answers late, as over a long link: not until the clone's whole state is in the stream.
	first.Freeze()
	clone.Serve()
	awaitSent(t, clone)
	first.Signal(syscall.SIGCONT)
	awaitState(t, hub, "site/harbour", "unknown [duplicate_site]")
	clone.Set("other", "online")
	first.Set("till", "offline")
	for _, g := range []*rig.Gateway{first, clone} {
		awaitText(t, g, "/v1/snapshot", "Another gateway uses this site's name")
	}
	if shown := hub.Metric("devices{") - hub.Metric(`devices{state="unknown"`); shown != 0 {
		t.Errorf("%v devices are shown as if one gateway were the right one", shown)
	}
	offer := map[string]string{"type": "offer", "sdp": ""}
	if status, text := call(t, clientOf(t, hub, hub.Admin), "POST /v1/sites/harbour/connect", offer); status != http.StatusConflict {
		t.Errorf("opening the site: %d %s", status, text)
	}
	clone.Stop(syscall.SIGKILL)
	awaitEqual(t, hub, sites{"harbour": first})
	first.Set("last", "offline")
	awaitEqual(t, hub, sites{"harbour": first})
	expectHooks(t, hooks, "site/harbour unknown", "device/harbour:till offline", "site/harbour online", "device/harbour:last offline")
}
