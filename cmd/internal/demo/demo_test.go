package demo

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"siterelay/config"
	"siterelay/devices/shop"
	"siterelay/relay"
	"siterelay/relay/setup"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openMarket opens a demo's folder with the devices that the demo would poll.
func openMarket(t *testing.T, dir string) *relay.Relay {
	t.Helper()
	var market setup.Shop
	for _, d := range shop.Plan() {
		market.Devices = append(market.Devices, setup.Device{ID: d.ID, Name: d.Name, Kind: d.Kind, Group: d.Group, Polled: true})
	}
	r, err := relay.Open(relay.Options{Dir: dir, Setup: market})
	must(t, err)
	t.Cleanup(r.Close)
	return r
}

func TestHistoryEndsAsTheLiveShopBegins(t *testing.T) {
	dir := t.TempDir()
	_, err := prepareDataDir(dir)
	must(t, err)
	r := openMarket(t, dir)
	for _, planned := range shop.Plan() {
		record, _ := r.Latest("device/" + planned.ID)
		change, _ := record.DeviceChange()
		d := change.Device
		if !maps.Equal(d.Levels, planned.Levels) || !slices.Equal(d.Reasons, strings.Fields(planned.FirstFault)) || d.Expected {
			t.Errorf("%s ends as %+v", planned.ID, d)
		}
	}
	now := time.Now()
	record := r.Coverage()
	closed := record.TradingHours.Closed("")
	if len(closed) < historyDays || len(closed.Clip(now.Add(-time.Minute).UnixMilli(), now.Add(30*day).UnixMilli())) > 0 {
		t.Errorf("it is closed in %v", closed)
	}
	if len(record.Watched) < 4 || now.Sub(time.UnixMilli(record.Watched[0].From)) < (historyDays-1)*day {
		t.Errorf("it was watched in %v", record.Watched)
	}
}

func TestAFolderIsGivenAHistoryOnlyOnce(t *testing.T) {
	dir := t.TempDir()
	_, err := prepareDataDir(dir)
	must(t, err)
	first := openMarket(t, dir)
	first.Close()
	_, err = prepareDataDir(dir)
	must(t, err)
	must(t, openMarket(t, dir).Resumable(first.Head()))
}

func TestARealGatewaysFolderGetsNoHistory(t *testing.T) {
	dir := t.TempDir()
	openMarket(t, dir).Close()
	if _, err := prepareDataDir(dir); err == nil || !strings.Contains(err.Error(), "real gateway") {
		t.Fatalf("got %v", err)
	}
	// Nor does one whose database is gone.
	must(t, os.Rename(filepath.Join(dir, "siterelay.db"), filepath.Join(dir, "siterelay.db.corrupt-1")))
	_, err := prepareDataDir(dir)
	must(t, err)
	if openMarket(t, dir).Simulated() {
		t.Fatal("it has a simulated history")
	}
}

func TestTheDemoTellsNobodyOfItsFaults(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "siterelay.toml")
	must(t, os.WriteFile(file, []byte(`
		site = "harbour"
		heartbeat_url = "http://127.0.0.1:1/"
		uplink.url = "nats://127.0.0.1:1"
		mqtt.url = "mqtt://127.0.0.1:1"
		alert = [{ type = "slack", url = "http://127.0.0.1:1/" }]
		webhook = [{ url = "http://127.0.0.1:1/" }]`), 0o600))
	simulated, err := shop.Open(dir, 1)
	must(t, err)
	defer simulated.Close()
	cfg, err := loadConfig(config.Sources{File: file, Flags: map[string]string{"data_dir": dir}}, simulated)
	must(t, err)
	if len(cfg.Alerts)+len(cfg.Webhooks) > 0 || cfg.HeartbeatURL != "" || cfg.Uplink.URL != "" || cfg.MQTT.URL != "" {
		t.Error("a receiver is left in the config")
	}
}

func TestALaterDemoKeepsWhatWasSetAndFindsItsDevices(t *testing.T) {
	dir := t.TempDir()
	sources := config.Sources{File: os.DevNull, Flags: map[string]string{"data_dir": dir}}
	for run := range 2 {
		simulated, err := shop.Open(t.TempDir(), 1)
		must(t, err)
		defer simulated.Close()
		must(t, storeDevices(dir, "", simulated))
		cfg, err := loadConfig(sources, simulated)
		must(t, err)
		for _, d := range simulated.Devices() {
			if !slices.ContainsFunc(cfg.Devices, func(c config.Device) bool { return c.ID == d.ID && c.URL == d.URL && len(c.Options) == len(d.Options) }) {
				t.Errorf("run %d: %s is not polled at its address", run, d.ID)
			}
		}
		if renamed := slices.ContainsFunc(cfg.Devices, func(c config.Device) bool { return strings.HasPrefix(c.Name, "Mine") }); renamed != (run == 1) {
			t.Errorf("run %d: a device is renamed: %t", run, renamed)
		}
		doc := cfg.ManagedDocument()
		must(t, os.WriteFile(doc.Path, []byte(strings.Replace(doc.Text, "\nname = \"", "\nname = \"Mine ", 1)), 0o600))
	}
}
