package config

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"siterelay/config/internal/files"
	"siterelay/devices"
)

func TestDefaults(t *testing.T) {
	c := loadText(t, "")
	equal(t, c.Status, Status{500000, 2160 * time.Hour, 10000, 30 * time.Second, 10 * time.Minute, 10000, 1e9})
	equal(t, c.Typing, Typing{true, 3 * time.Second, 1})
	equal(t, []string{c.Listen, c.ICEListen, c.Uplink.MaxRole}, []string{"127.0.0.1:7480", ":7481", "viewer"})
	equal(t, c.Level(), slog.LevelInfo)
	equal(t, c.Hours.Closed("", time.Now()), false)
}

func TestSiteNameFromAnyHost(t *testing.T) {
	for host, want := range map[string]string{
		"Till-Pi.shop.example": "till-pi", "Ann's MacBook": "ann-s-macbook", "": "gateway", "site": "gateway", "-_": "gateway",
		strings.Repeat("a", 70): strings.Repeat("a", 64),
	} {
		equal(t, siteName(host), want)
	}
}

func TestFlagBeatsVariableBeatsFile(t *testing.T) {
	src := sources(t, "a.toml", "site='file'\nlisten=':1'\nice_listen=':1'\n[status]\nmax_lag=1")
	src.Env = env("SITERELAY_CONFIG", src.File, "SITERELAY_LISTEN", ":2", "SITERELAY_ICE_LISTEN", ":2", "SITERELAY_SITE", "",
		"SITERELAY_STATUS_MAX_LAG", "2", "SITERELAY_TYPING_ENABLED", "off", "SITERELAY_TOKEN", "a command's own",
		"SITERELAY_WEBRTC_ADVERTISE", "127.0.0.2, 127.0.0.3:9", "SITERELAY_UPLINK_PASSWORD", "pw")
	src.File = ""
	src.Flags = map[string]string{"listen": ":3", "ice_listen": ""}
	c := mustLoad(t, src)
	equal(t, []any{c.Site, c.Listen, c.ICEListen, c.Status.MaxLag, c.Typing.Enabled, c.WebRTC.Advertise, string(c.Uplink.Password)},
		[]any{"file", ":3", ":2", 2, false, []string{"127.0.0.2", "127.0.0.3:9"}, "pw"})
}

func TestConfDAddsEntriesAndOverridesKeys(t *testing.T) {
	src := sources(t,
		"a.toml", "site='a'\ndata_dir='data'\n[status]\nmax_lag=1\n[[device]]\nid='a'\nurl='push:'\ndepends_on='c'",
		"conf.d/20.toml", "site='c'\n[[device]]\nid='c'\nurl='tcp://localhost:1'\n[[webhook]]\nurl='http://localhost'\nsecret_file='key'",
		"conf.d/10.toml", "site='b'\n[status]\nmax_devices=2",
		"conf.d/key", "\ufeffhunter2\r\n", "conf.d/.#20.toml", "!", "conf.d/20.toml.bak", "!")
	c := mustLoad(t, src)
	dir := filepath.Dir(src.File)
	equal(t, []any{c.Site, c.DataDir, c.Status.MaxLag, c.Status.MaxDevices, string(c.Webhooks[0].Secret), len(c.Files)},
		[]any{"c", filepath.Join(dir, "data"), 1, 2, "hunter2", 3})
	equal(t, c.Devices[0], Device{File: src.File, ID: "a", URL: "push:", Failures: 3, DependsOn: "c"})
	equal(t, []any{c.Devices[1].File, c.Devices[1].Kind, c.Devices[1].Interval > 0}, []any{filepath.Join(dir, "conf.d/20.toml"), devices.Other, true})
}

func TestDocumentsInMemoryStandInForFiles(t *testing.T) {
	src := sources(t, "a.toml", "site='on-disk'", "conf.d/20.toml", "[[device]]\nid='on-disk'\nurl='push:'")
	added := filepath.Join(filepath.Dir(src.File), "conf.d", "10.toml")
	src.Edits = map[string]string{src.File: "site='edited'", added: "[[device]]\nid='added'\nurl='push:'"}
	c := mustLoad(t, src)
	equal(t, []string{c.Site, c.Devices[0].ID, c.Devices[0].File, c.Devices[1].ID}, []string{"edited", "added", added, "on-disk"})

	src.Edits[added] = strings.Repeat("#", files.MaxBytes+1)
	equal(t, errorsIn(t, src), "conf.d/10.toml: the file is larger than 16384 KiB")
}

func TestDataDirNeedsNoSecretsAndNoPerfectFile(t *testing.T) {
	src := sources(t, "a.toml", "data_dir='d'\nlistn=1\n[uplink]\npassword_file='absent'")
	dir, err := DataDir(src)
	equal(t, []any{dir, err}, []any{filepath.Join(filepath.Dir(src.File), "d"), nil})

	src = sources(t, "a.toml", "site=half typed\r\n# data_dir='x'\r\nData_Dir='d'\r\n", "conf.d/b.toml", "[[device]\n")
	dir, err = DataDir(src)
	equal(t, []any{dir, err}, []any{filepath.Join(filepath.Dir(src.File), "d"), nil})

	for _, text := range []string{"# Ours.\rdata_dir='d'", "d\x00a\x00t\x00a\x00", "data_dir='d"} {
		src = sources(t, "a.toml", text)
		if _, err := DataDir(src); err == nil {
			t.Errorf("%q gave the default folder, where tokens would be lost", text)
		}
	}
	src.Env = env("SITERELAY_DATA_DIR", "e")
	dir, err = DataDir(src)
	equal(t, []any{dir, err}, []any{"e", nil})
}

func TestFilesAsPeopleSaveAndTypeThem(t *testing.T) {
	const clean = "log_level = 'warn'\nallowed_origins = ['https://a.example']\n[status]\nkeep_for = '36h'\n" +
		"[[device]]\nid = 'a'\nurl = 'push:'\nname = 'Café'\nkind = 'scanner'\nfailures = 2\nmac = '00:26:ab:12:34:56'\n"
	want := shown(t, loadText(t, clean))
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(crlf)
	typed := strings.NewReplacer("'scanner'", "'Scanner'", "[[device]]", "[[Device]]", "name", "Name", "push:", "PUSH:", "warn", "WARN",
		"= 2", "= '2'", "'a'", "' a '", "36h", "1d 12h", "00:26:ab:12:34:56", "00-26-AB-12-34-56",
		"['https://a.example']", "'https://A.example:443/'").Replace(clean)
	for _, text := range []string{crlf, "\ufeff" + crlf, little, big, typed} {
		equal(t, shown(t, loadText(t, text)), want)
	}
}

func TestBareNumbersThatMeanWhatTheySay(t *testing.T) {
	c := loadText(t, `alert = [{ type = "ntfy", url = "https://h/topic", groups = 4 }]
		device = [{ id = 7, url = "escpos:///dev/ttyS0", options.baud = 115_200 }]`)
	equal(t, c.Alerts[0].Groups, []string{"4"})
	equal(t, c.Devices[0].Options["baud"], "115200")
}

func TestOptionsFromFilesAndVariables(t *testing.T) {
	file := sources(t, "key", "from-file\n").File
	t.Setenv("SITERELAY_TEST_KEY", "from-variable")
	got, err := ResolveOptions(map[string]string{"a_file": file, "b_env": "SITERELAY_TEST_KEY", "c": "plain"})
	equal(t, []any{got, err}, []any{map[string]string{"a": "from-file", "b": "from-variable", "c": "plain"}, nil})
	_, err = ResolveOptions(map[string]string{"a": "x", "a_file": file})
	equal(t, fmt.Sprint(err), "option: a_file: a is set twice; keep one of them")
}

func TestNeedRestart(t *testing.T) {
	next := loadText(t, `listen = ":1"
		log_level = "debug"
		allowed_origins = []
		heartbeat_url = "http://localhost"
		typing.enabled = false
		status.max_lag = 5
		uplink.password = "x"
		hours.mon = "24h"
		device = [{ id = "a", url = "push:" }]
		alert = [{ type = "slack", url = "http://localhost" }]`)
	equal(t, NeedRestart(loadText(t, ""), next), []string{"listen", "status.max_lag", "uplink.password"})
}

func BenchmarkLoad10000Devices(b *testing.B) {
	var text strings.Builder
	for i := range 10000 {
		fmt.Fprintf(&text, "[[device]]\nid='d%d'\nurl='tcp://localhost:%d'\nname='Till %d'\ngroup='Stall %d'\ninterval='30s'\n", i, i+1, i, i/4)
		if i > 0 {
			fmt.Fprintf(&text, "depends_on='d%d'\n", i-1)
		}
	}
	src := sources(b, "a.toml", text.String())
	for b.Loop() {
		mustLoad(b, src)
	}
}
