package hub_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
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

const shortSilence = "site_silence = \"5s\"\n"

// receiver gives the URL of a server, and a function that lists the bodies that it got.
func receiver(t *testing.T) (string, func() []string) {
	var (
		mu     sync.Mutex
		bodies []string
	)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		bodies = append(bodies, string(body))
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return bodies
	}
}

// expectHooks waits for the last of the transitions, given as "ENTITY STATE", and wants no others before it.
func expectHooks(t *testing.T, hooks func() []string, want ...string) {
	t.Helper()
	var got []string
	rig.Await(t, "the webhook "+want[len(want)-1], func() error {
		got = nil
		for _, body := range hooks() {
			var hook struct {
				Type, To string
				Event    struct{ Entity string }
			}
			must(t, json.Unmarshal([]byte(body), &hook))
			if kind, _, _ := strings.Cut(hook.Event.Entity, "/"); hook.Type != kind+".transition" {
				t.Fatalf("the wrong type: %s", body)
			}
			got = append(got, hook.Event.Entity+" "+hook.To)
		}
		return rig.Unless(slices.Contains(got, want[len(want)-1]), fmt.Sprint(got))
	})
	if !slices.Equal(got, want) {
		t.Errorf("the webhook got %q, want %q", got, want)
	}
}

func TestASilentSiteIsOneAlertAndItsDevicesUnknown(t *testing.T) {
	t.Parallel()
	hookURL, hooks := receiver(t)
	chatURL, chats := receiver(t)
	server := startNATS(t, t.TempDir())
	hub := startHub(t, server.url, shortSilence+
		fmt.Sprintf("[[webhook]]\nurl = %q\n[[alert]]\ntype = \"slack\"\nurl = %q\nhold = \"0s\"\n", hookURL, chatURL))
	site := startSite(t, "harbour", server.url, "")
	fill(site, 40, "online")
	awaitEqual(t, hub, sites{"harbour": site})
	if status, text := ask(t, as(t, hub, hub.Admin), "POST /v1/sites/harbour/forget", nil); status != http.StatusConflict {
		t.Errorf("forgetting a site that speaks: %d %s", status, text)
	}

	site.Stop(syscall.SIGKILL)
	awaitState(t, hub, "site/harbour", "offline [site_unreachable]")
	awaitState(t, hub, "device/harbour:till-39", "unknown [site_unreachable]")
	if unknown := hub.Metric(`site_devices{site="harbour",state="unknown"}`); unknown != 40 || hub.Metric("site_up") != 0 {
		t.Errorf("%v devices are unknown, want 40 and the site down", unknown)
	}
	rig.Await(t, "a message", func() error { return rig.Unless(len(chats()) > 0, "") })
	if told := chats(); len(told) != 1 || !strings.Contains(told[0], "Site harbour") || strings.Contains(told[0], "Till") {
		t.Errorf("people were told %q", told)
	}

	// A restarted hub still knows what the site last said.
	hub.Stop(syscall.SIGTERM)
	hub.Serve()
	site.Serve()
	awaitEqual(t, hub, sites{"harbour": site})
	site.Set("till-7", "offline", "paper_out")
	expectHooks(t, hooks, "site/harbour offline", "site/harbour online", "device/harbour:till-7 offline")

	site.Stop(syscall.SIGKILL)
	awaitState(t, hub, "site/harbour", "offline")
	hub.Run("sites", "forget", "harbour")
	awaitEqual(t, hub, nil)
	site.Serve()
	awaitEqual(t, hub, sites{"harbour": site})
}

// lastWrite is when the gateway's database last changed.
func lastWrite(t *testing.T, g *rig.Gateway) time.Time {
	info, err := os.Stat(filepath.Join(filepath.Dir(g.Config), "data", "siterelay.db-wal"))
	must(t, err)
	return info.ModTime()
}

func TestD8TheHubLosingNATSIsOneBannerAndWritesNothing(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	hub, site := startHub(t, server.url, `site_silence = "8s"`), startSite(t, "harbour", server.url, "")
	fill(site, 40, "online")
	awaitEqual(t, hub, sites{"harbour": site})
	// Stopping stores the cursor, after which an idle site has nothing to write.
	awaitSent(t, site)
	site.Stop(syscall.SIGTERM)
	site.Serve()
	rig.Await(t, "the uplink", func() error { return rig.Unless(site.Metric("uplink_up") == 1, "") })
	awaitEqual(t, hub, sites{"harbour": site})
	before, written := stateOf(t, hub).seq, lastWrite(t, site)

	// A frozen server closes no connection, so only asking it shows that it is gone.
	must(t, server.cmd.Process.Signal(syscall.SIGSTOP))
	awaitStale(t, hub, "nats")
	time.Sleep(6 * time.Second) // with the wait for the notice, longer than a site may be silent
	if hub.Metric("hub_up") != 0 {
		t.Error("hub_up is not 0")
	}
	must(t, server.cmd.Process.Signal(syscall.SIGCONT))
	awaitEqual(t, hub, sites{"harbour": site})
	if events := stateOf(t, hub).seq - before; events != 0 || !lastWrite(t, site).Equal(written) {
		t.Errorf("the outage made %d events, and the site wrote %s later", events, lastWrite(t, site).Sub(written))
	}

	server.kill()
	hub.Stop(syscall.SIGTERM)
	hub.Serve()
	awaitStale(t, hub, "nats")
}

func TestTwoGatewaysUnderOneNameAreReported(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	url, hooks := receiver(t)
	hub, first := startHub(t, server.url, fmt.Sprintf("site_silence = \"8s\"\n[[webhook]]\nurl = %q", url)), startSite(t, "harbour", server.url, "")
	first.Set("till", "online")
	awaitEqual(t, hub, sites{"harbour": first})

	// The second has a state of its own by the time that it first reaches NATS.
	clone := startSite(t, "harbour", "nats://127.0.0.1:"+ports.For(t), "")
	clone.Set("till", "degraded")
	clone.Stop(syscall.SIGTERM)
	config, err := os.ReadFile(first.Config)
	must(t, errors.Join(err, os.WriteFile(clone.Config, config, 0o600)))
	// The first answers late, as over a long link: not until the clone's whole state is in the stream.
	first.Signal(syscall.SIGSTOP)
	clone.Serve()
	awaitSent(t, clone)
	first.Signal(syscall.SIGCONT)
	awaitState(t, hub, "site/harbour", "unknown [duplicate_site]")
	clone.Set("other", "online")
	first.Set("till", "offline")
	for _, g := range []*rig.Gateway{first, clone} {
		rig.Await(t, "the gateway's notice", func() error {
			return rig.Unless(strings.Contains(g.Request("/v1/snapshot", nil), "Another gateway uses this site's name"), "")
		})
	}
	if shown := hub.Metric("devices{") - hub.Metric(`devices{state="unknown"`); shown != 0 {
		t.Errorf("%v devices are shown as if one gateway were the right one", shown)
	}
	offer := map[string]string{"type": "offer", "sdp": ""}
	if status, text := ask(t, as(t, hub, hub.Admin), "POST /v1/sites/harbour/connect", offer); status != http.StatusConflict {
		t.Errorf("opening the site: %d %s", status, text)
	}
	clone.Stop(syscall.SIGKILL)
	awaitEqual(t, hub, sites{"harbour": first})
	first.Set("last", "offline")
	awaitEqual(t, hub, sites{"harbour": first})
	expectHooks(t, hooks, "site/harbour unknown", "device/harbour:till offline", "site/harbour online", "device/harbour:last offline")
}
