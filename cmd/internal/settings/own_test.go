package settings_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"siterelay/cmd/internal/settings"
	"siterelay/config"
	"siterelay/config/edit"
)

// newSite loads a config that is not running. Its key file and its variable hold "hunter2".
func newSite(t testing.TB, byHand, managed, fromHub string) settings.Site {
	t.Helper()
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "data"), 0o700))
	for name, text := range map[string]string{
		"shop.toml":                   "data_dir = 'data'\nuplink = { url = 'nats://127.0.0.1:1', manage = true, password = 'hunter2' }\n" + byHand,
		"key":                         "hunter2",
		"data/managed.toml":           edit.ManagedHeading + managed,
		"data/" + config.HubLayerName: string(config.EncodeHubLayer([]config.HubFile{{Name: "chain.toml", Text: fromHub}})),
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	env := func(name string) (string, bool) { return map[string]string{"KEY": "hunter2"}[name], true }
	cfg, err := config.Load(config.Sources{File: filepath.Join(dir, "shop.toml"), Env: env})
	must(t, err)
	return settings.Site{Config: cfg}
}

func ownOf(t testing.TB, site settings.Site) string {
	t.Helper()
	text, err := site.Own()
	must(t, err)
	return text
}

// restored gives a site after it got a copy back.
func restored(t testing.TB, site settings.Site, text string) settings.Site {
	t.Helper()
	kept, err := settings.ReadKept(text)
	must(t, err)
	doc := site.Config.ManagedDocument()
	managed, err := edit.Parse(doc.Path, doc.Text)
	must(t, err)
	_, site.Missing, err = kept.AddTo(site.Config, managed)
	must(t, err)
	sources := site.Config.Held()
	sources.Edits = map[string]string{doc.Path: managed.Text()}
	site.Config, err = config.Load(sources)
	must(t, err)
	site.Missing, err = site.StillMissing()
	must(t, err)
	return site
}

func missingOf(site settings.Site) string {
	var names []string
	for _, m := range site.Missing {
		names = append(names, strings.TrimSpace(m.Table+" "+m.Name))
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

// randomShop writes entries in the ways that people do. lost names those that cannot be kept.
func randomShop(r *rand.Rand) (byHand, managed string, lost []string) {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	texts := []string{pick("", "find_by_mac = true\n") + pick("", "heartbeat_url = 'http://127.0.0.1/beat?k=1'\nHeartbeat_Interval = '5m'\n"), ""}
	add := func(text string) { texts[r.IntN(2)] += text + "\n" }
	add(pick("", "[hours]\ntimezone = 'Europe/Lisbon'\nMon-Fri = ['9am-1pm', '14:00-18:00']\nclosed = [2030-12-25, '1 Jan']\n2030-12-24 = '09:00-12:00'"))
	add(pick("", "[needs]", "[needs]\nPrinter = 1\nterminal = 0"))
	add(pick("", "[Typing]\nsample_rate = 0.00001\nenabled = false"))
	for i := range r.IntN(3) {
		add(fmt.Sprintf("[[group]]\nname = 'Stall %d'\n%s", i, pick("needs = {}", "[group.hours]\nsat = '10:00-14:00'")))
		add(fmt.Sprintf("[[webhook]]\nurl = 'http://127.0.0.1/hook/%d'\n%s", i, pick("", "secret = 'a long enough signing secret'")))
		add(fmt.Sprintf("[[alert]]\nname = 'Team %d'\nurl = 'http://127.0.0.1/team'\n%s", i, pick("type = 'slack'\nstates = 'offline, unknown'",
			"type = 'http'\nheaders = { X-Key = 'k' }\nbody = '''\n{\"text\": \"{{.Title}}\"}\n'''")))
	}
	for i := range r.IntN(12) {
		id := fmt.Sprint("d", i)
		device := fmt.Sprintf("[[device]]\nID = '%s'\n", id) +
			pick("", `name = "Caixa \"nº 1\" \\ 収"`+"\n", "serial = 123456\ngroup = 'Stall 1'\n") +
			pick("", `fields = { "No. 2" = "a\nb", Bought = 2024-05-01, Seen = 2024-05-01T10:00:00Z, Size = 0.5, key_file = "key" }`+"\n")
		if i > 0 {
			device += pick("", fmt.Sprintf("depends_on = 'd%d'\n", r.IntN(i)))
		}
		if r.IntN(5) == 0 {
			texts[0] += device + pick("url = 'escpos:///dev/ttyUSB99'\n", "url = 'snmp://127.0.0.1'\noptions.community_file = 'key'\n",
				"url = 'http://127.0.0.1/'\noptions.token_env = 'KEY'\n", "url = 'http://127.0.0.1/'\noptions.expect = 'ok'\n")
			lost = append(lost, "device "+id)
			continue
		}
		add(device + pick("url = 'push:'\nsilence = '90s'", "url = 'snmp://127.0.0.1?community=s3cret'\nfailures = 5",
			fmt.Sprintf("url = 'escpos://127.0.0.1'\nmac = '02-00-00-00-00-%02X'\n%s", i, pick("", "find_by_mac = false")),
			"url = 'stripe://tmr_1'\n[device.options]\nAPI_Key = 'rk_test_1'"))
	}
	slices.Sort(lost)
	return texts[0], texts[1], lost
}

// effect is what a config does, whichever layer says so, without the devices that are lost.
func effect(cfg *config.Config, lost []string) []any {
	devices := map[string]config.Device{}
	for _, d := range cfg.Devices {
		d.File = ""
		d.FindByMAC = d.FindByMAC && d.MAC != ""
		if slices.Contains(lost, "device "+d.DependsOn) {
			d.DependsOn = ""
		}
		if !slices.Contains(lost, "device "+d.ID) {
			devices[d.ID] = d
		}
	}
	others := map[string]any{}
	for _, alert := range cfg.Alerts {
		alert.Remote = false
		others[alert.Name] = alert
	}
	for _, hook := range cfg.Webhooks {
		others[string(hook.URL)] = string(hook.Secret)
	}
	for _, group := range append([]config.Group{{Hours: cfg.Hours, Needs: cfg.Needs}}, cfg.Groups...) {
		others[group.Name] = []any{group.Needs, cfg.Hours.ClosedSpans(group.Name, december(), december().AddDate(0, 0, 16))}
	}
	return []any{devices, others, cfg.Hours.Zone().String(), cfg.Typing, cfg.HeartbeatURL, cfg.HeartbeatInterval}
}

func december() time.Time { return time.Date(2030, 12, 20, 0, 0, 0, 0, time.UTC) }

// entriesIn splits a copy at its empty lines. A replacement gives the entries in another order.
func entriesIn(text string) []string {
	return slices.Sorted(strings.SplitSeq(strings.TrimSpace(text), "\n\n"))
}

func TestAShopsConfigOutlastsTwoReplacements(t *testing.T) {
	t.Parallel()
	empty := newSite(t, "", "", "")
	for seed := range uint64(40) {
		byHand, managed, lost := randomShop(rand.New(rand.NewPCG(seed, 0)))
		first := newSite(t, byHand, managed, "")
		lacks(t, ownOf(t, first), "hunter2")
		second := restored(t, empty, ownOf(t, first))
		third := restored(t, empty, ownOf(t, second))
		twice := restored(t, second, ownOf(t, first))
		for _, site := range []settings.Site{second, third, twice} {
			if got, want := effect(site.Config, nil), effect(first.Config, lost); !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d:\ngot  %+v\nwant %+v", seed, got, want)
			}
			if missingOf(site) != strings.Join(lost, ", ") || !slices.Equal(entriesIn(ownOf(t, site)), entriesIn(ownOf(t, first))) {
				t.Fatalf("seed %d: it misses %q, not %q, and keeps\n%s\nof\n%s", seed, missingOf(site), lost, ownOf(t, site), ownOf(t, first))
			}
		}
	}
}

func pushDevice(id, keys string) string {
	return fmt.Sprintf("[[device]]\nid = '%s'\nurl = 'push:'\n%s\n", id, keys)
}

func TestWhatDoesNotFitIsNamedAndKeptForTheNextGateway(t *testing.T) {
	t.Parallel()
	const hook = "[[webhook]]\nurl = 'http://127.0.0.1/'\n"
	old := newSite(t, "mqtt.url = 'mqtt://127.0.0.1:1'\n"+hook+"name = 'old'\n"+
		pushDevice("a", "depends_on = 'b'")+pushDevice("b", "")+pushDevice("c", "")+pushDevice("d", ""), pushDevice("shared", "name = 'ours'"), pushDevice("shared", ""))
	old.Tokens = []string{"till", "boss"}
	small := newSite(t, "status.max_devices = 4\n"+pushDevice("b", "depends_on = 'a'"), "", hook+"name = 'chain'\n"+pushDevice("shared", ""))
	small.Tokens = []string{"boss"}

	second := restored(t, small, ownOf(t, old))
	if got := missingOf(second); got != "device a, device d, mqtt, token till, webhook old" || len(second.Config.HubConflicts()) > 0 {
		t.Errorf("it misses %q, with %q", got, second.Config.HubConflicts())
	}
	contains(t, ownOf(t, second), `id = "a"`, `id = "c"`, `id = "d"`, `name = "old"`, `name = "ours"`, `table = "mqtt"`)
}

func TestAnEmptyTypingTableDoesNotKeepTheOldOneOut(t *testing.T) {
	t.Parallel()
	site := restored(t, newSite(t, "[typing]", "", ""), ownOf(t, newSite(t, "typing.enabled = false", "", "")))
	if site.Config.Typing.Enabled {
		t.Error("typing is on again")
	}
}

func TestWhatAHubMayNotSetComesBackAsTextForAHandWrittenFile(t *testing.T) {
	t.Parallel()
	old := newSite(t, "heartbeat_interval = '5m'\n[[device]]\nid = 'scale'\nurl = 'escpos:///dev/ttyUSB99'\nname = 'Deli'\n"+
		"[[device]]\nid = 'pay'\nurl = 'stripe://tmr_1'\noptions.api_key_file = 'key'\n", "", "")
	empty := newSite(t, "", "", "")
	third := restored(t, empty, ownOf(t, restored(t, empty, ownOf(t, old))))
	var text string
	for _, m := range third.Missing {
		text += m.Text
	}
	lacks(t, text, "hunter2")
	mended := newSite(t, text, third.Config.ManagedDocument().Text, "")
	if got, want := effect(mended.Config, nil), effect(old.Config, nil); len(third.Config.Devices) > 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("with\n%s\ngot  %+v\nwant %+v", text, got, want)
	}
}

func TestACopyBringsNoMoreThanAHubMaySet(t *testing.T) {
	t.Parallel()
	site := restored(t, newSite(t, "", "", ""), "manage = true\nheartbeat_url_env = 'KEY'\n[uplink]\nmax_role = 'admin'\n[[token]]\nname = 'a'\n"+
		"[[device]]\nid = 'port'\nurl = 'escpos://COM99'\n"+pushDevice("good", "depends_on = 'port'"))
	if got := missingOf(site); got != "device port, heartbeat, manage, token, uplink" {
		t.Errorf("it misses %q", got)
	}
	if got := site.Config.ManagedDocument().Text; got != edit.ManagedHeading+"\n[[device]]\nid = \"good\"\nurl = \"push:\"\ndepends_on = \"port\"\n" {
		t.Errorf("it stores %s", got)
	}
}

func FuzzRestore(f *testing.F) {
	byHand, managed, _ := randomShop(rand.New(rand.NewPCG(1, 0)))
	f.Add(byHand)
	f.Add(managed + "[[missing]]\ntable = 'device'\nname = 1")
	site := newSite(f, pushDevice("d1", "depends_on = 'd2'"), "", pushDevice("d3", ""))
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := settings.ReadKept(text); err != nil {
			return
		}
		after := restored(t, site, text)
		if _, err := settings.ReadKept(ownOf(t, after)); err != nil || len(after.Config.HubConflicts()) > 0 {
			t.Errorf("%v, %q", err, after.Config.HubConflicts())
		}
	})
}
