package hub_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/cmd/test/rig"
	"siterelay/relay/uptime"
)

func uptimeOf(t *testing.T, g *rig.Gateway, query string) (report uptime.Report) {
	t.Helper()
	must(t, json.Unmarshal([]byte(g.Request("/v1/uptime?"+query, nil)), &report))
	return report
}

// since gives the query for the period from a time up to now.
func since(from time.Time) string {
	return fmt.Sprintf("from=%d&to=%d", from.UnixMilli(), time.Now().UnixMilli())
}

// awaitEqualUptime is for a site with one device.
func awaitEqualUptime(t *testing.T, hub, site *rig.Gateway, period string) {
	t.Helper()
	rig.Await(t, "equal uptime", func() error {
		got, want := uptimeOf(t, hub, period+"&site=harbour").Devices[0].MS, uptimeOf(t, site, period).Devices[0].MS
		return rig.Unless(maps.Equal(got, want) && got[uptime.Offline] > 0, fmt.Sprint("the hub has ", got, " and the site ", want))
	})
}

func TestH1AnOutageWhileNATSIsAwayKeepsItsLengthOnTheHub(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	hub, site, other := startHub(t, server.url, ""), startSite(t, "harbour", server.url, ""), startSite(t, "market", server.url, "")
	site.Set("till", "online")
	other.Set("till", "online")
	awaitEqual(t, hub, sites{"harbour": site, "market": other})
	from := time.Now()

	server.kill()
	site.Set("till", "offline")
	awaitStale(t, hub, "nats")
	site.Stop(syscall.SIGTERM)
	site.Serve()
	site.Set("till", "online")
	server.start()
	awaitEqual(t, hub, sites{"harbour": site, "market": other})
	awaitEqualUptime(t, hub, site, since(from))

	if groups := uptimeOf(t, hub, "").Groups; len(groups) != 2 || groups[1].Site != "market" {
		t.Errorf("two sites' groups are %+v", groups)
	}
	if table := hub.Run("report", "--site", "market"); !strings.Contains(table, "\nmarket ") || strings.Contains(table, "harbour") {
		t.Errorf("report printed:\n%s", table)
	}
	if history := hub.Request("/v1/history?site=market", nil); !strings.Contains(history, "market:till") || strings.Contains(history, "harbour") {
		t.Errorf("the market's history is %s", history)
	}
	north := as(t, hub, hub.Run("token", "create", "north", "--role", "viewer", "--sites", "harbour"))
	for _, route := range []string{"GET /v1/uptime?site=market", "GET /v1/history?site=market", "GET /v1/uptime?site=nowhere"} {
		if status, text := ask(t, north, route, nil); status != http.StatusNotFound {
			t.Errorf("%s: %d %s", route, status, text)
		}
	}
}

func awaitUnconfirmed(t *testing.T, g *rig.Gateway, want string) {
	t.Helper()
	rig.Await(t, "the unconfirmed to be "+want, func() error {
		var snapshot struct{ Unconfirmed []string }
		must(t, json.Unmarshal([]byte(g.Request("/v1/snapshot", nil)), &snapshot))
		return rig.Unless(strings.Join(snapshot.Unconfirmed, " ") == want, fmt.Sprint(snapshot.Unconfirmed))
	})
}

func TestS17AHubShowsWhatItsSiteHasNotConfirmed(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	hub := startHub(t, server.url, `site_silence = "5m"`)
	site := startSite(t, "harbour", server.url, "[[device]]\nid = \"till\"\nurl = \"push:\"\nsilence = \"1h\"")
	site.Report(rig.Report{Device: "till", State: "online", Levels: map[string]int{"ink\u202e\x1b": 5}}, rig.Report{Device: "free", State: "online"})
	awaitEqual(t, hub, sites{"harbour": site})
	awaitUnconfirmed(t, hub, "")

	site.Stop(syscall.SIGTERM)
	awaitUnconfirmed(t, hub, "harbour:free harbour:till")
	site.Serve()
	awaitUnconfirmed(t, site, "till")
	awaitUnconfirmed(t, hub, "harbour:till")
	if online := hub.Metric(`site_devices{site="harbour",state="online"`) + site.Metric(`devices{state="online"`); online != 2 {
		t.Errorf("the metrics of the two count %v as online", online)
	}
	if metrics := hub.Request("/metrics", nil); strings.ContainsAny(metrics, "\u202e\x1b") || !strings.Contains(metrics, `level="ink`) {
		t.Error("a level's name is not kept as text in the metrics")
	}
	site.Set("till", "online")
	awaitUnconfirmed(t, hub, "")

	// Its config is emptied, which the hub hears of as the site's own notice.
	must(t, os.WriteFile(site.Config, fmt.Appendf(nil, "site = \"harbour\"\n[uplink]\nurl = %q", server.url), 0o600))
	site.Run("reload")
	rig.Await(t, "the notice", func() error {
		return rig.Unless(strings.Contains(hub.Request("/v1/sites", nil), "No longer watched"), "")
	})
}

func TestASiteThatIsSwitchedOffAfterClosingRaisesNoAlert(t *testing.T) {
	t.Parallel()
	url, hooks := receiver(t)
	server := startNATS(t, t.TempDir())
	hub := startHub(t, server.url, shortSilence+fmt.Sprintf("[[webhook]]\nurl = %q", url))
	shut, open := startSite(t, "shut", server.url, "[hours]\ndaily = \"closed\""), startSite(t, "open", server.url, "")
	awaitEqual(t, hub, sites{"shut": shut, "open": open})
	shut.Stop(syscall.SIGTERM)
	awaitState(t, hub, "site/shut", "offline")
	open.Stop(syscall.SIGTERM)
	expectHooks(t, hooks, "site/open offline")
	if table := hub.Run("sites"); strings.Count(table, "(expected)") != 1 {
		t.Errorf("sites printed:\n%s", table)
	}
}

func TestTheStreamFitsItsAccountAndAFullOneIsSaid(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "nats.conf"), []byte(`jetstream { store_dir: "." }
		accounts { CHAIN { jetstream { max_file: 5MB, max_bytes_required: true }, users: [{ user: all, password: all }] } }
		no_auth_user: all`), 0o600))
	server := startNATS(t, dir, "-c", "nats.conf")
	hub, site := startHub(t, server.url, ""), startSite(t, "harbour", server.url, "")
	site.Set("till", "online")
	awaitEqual(t, hub, sites{"harbour": site})

	_, js := dialNATS(t, server.url)
	found, err := js.Stream(t.Context(), stream)
	must(t, err)
	roomy := found.CachedInfo().Config
	full := roomy
	full.Discard, full.MaxMsgs = jetstream.DiscardNew, 1
	_, err = js.UpdateStream(t.Context(), full)
	must(t, err)
	site.Set("till", "offline")
	awaitState(t, hub, "site/harbour", "unknown [out_of_sync]")
	rig.Await(t, "the notice", func() error { return rig.Unless(strings.Contains(hub.Request("/healthz", nil), "nats_full"), "") })

	_, err = js.UpdateStream(t.Context(), roomy)
	must(t, err)
	awaitEqual(t, hub, sites{"harbour": site})
	rig.Await(t, "the notice to go", func() error { return rig.Unless(!strings.Contains(hub.Request("/healthz", nil), "nats_full"), "") })
}
