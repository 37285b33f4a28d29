//go:build unix

package hub_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/cmd/test/rig"
)

func TestHubEndsEqualThroughKilledGatewaysHubsAndServers(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	// The sites come first, with no stream to write to. One has more than a page of devices.
	harbour, market := startSite(t, "harbour", server.url, ""), startSite(t, "market", server.url, "")
	all := sites{"harbour": harbour, "market": market}
	reportTills(harbour, 600, "online")
	reportTills(market, 3, "degraded")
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
	if got, want := historyOf(t, hub, "harbour:till-0"), "online offline online degraded offline online offline degraded"; got != want {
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
	all := sites{"harbour": site}
	backup := filepath.Join(t.TempDir(), "backup.db")
	reportTills(site, 3, "online")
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
	reportTills(site, 3, "degraded")
	hub.Serve()
	awaitEqual(t, hub, all)

	// With NATS away, the site trims events that it has not sent.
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

	// The stream goes while the hub is reading it.
	must(t, js.DeleteStream(t.Context(), stream))
	site.Set("till-0", "online")
	awaitEqual(t, hub, all)

	// The hub loses its database.
	hub.Stop(syscall.SIGKILL)
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(hub.Config), "data", "siterelay.db*"))
	for _, file := range files {
		must(t, os.Remove(file))
	}
	hub.Serve()
	awaitEqual(t, hub, all)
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
	if got, want := historyOf(t, hub, "harbour:till"), "online offline degraded"; got != want {
		t.Errorf("the hub's history is %q, want %q", got, want)
	}
}

func TestTheStreamFitsItsAccountAndAFullOneIsSaid(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "nats.conf", `jetstream { store_dir: "." }
		accounts { CHAIN { jetstream { max_file: 5MB, max_bytes_required: true }, users: [{ user: all, password: all }] } }
		no_auth_user: all`)
	server := startNATS(t, dir, "-c", "nats.conf")
	hub, site := startHub(t, server.url, ""), startSite(t, "harbour", server.url, "")
	site.Set("till", "online")
	awaitEqual(t, hub, sites{"harbour": site})

	_, js := dialNATS(t, server.url)
	found, err := js.Stream(t.Context(), stream)
	must(t, err)
	roomy := found.CachedInfo().Config
	full := roomy
	full.Discard = jetstream.DiscardNew
	full.MaxMsgs = 1
	_, err = js.UpdateStream(t.Context(), full)
	must(t, err)
	site.Set("till", "offline")
	awaitState(t, hub, "site/harbour", "unknown [out_of_sync]")
	awaitText(t, hub, "/healthz", "nats_full")

	_, err = js.UpdateStream(t.Context(), roomy)
	must(t, err)
	awaitEqual(t, hub, sites{"harbour": site})
	rig.Await(t, "the notice to go", func() error { return rig.Unless(!strings.Contains(hub.Request("/healthz", nil), "nats_full"), "") })
}
