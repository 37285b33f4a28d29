package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const optedIn = "data_dir = 'data'\nuplink = { url = 'nats://127.0.0.1:1', manage = true }\n"

func pushed(id string, keys ...string) string {
	return fmt.Sprintf("[[device]]\nid = '%s'\nurl = 'push:'\n%s", id, strings.Join(append(keys, ""), "\n"))
}

// hubFiles takes pairs of name and text.
func hubFiles(pairs ...string) (list []HubFile) {
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, HubFile{pair[0], pair[1]})
	}
	return list
}

func withHub(t *testing.T, byHand, fromHub string, more ...string) Sources {
	layer := string(EncodeHubLayer(hubFiles("chain.toml", fromHub)))
	return sources(t, append([]string{"shop.toml", optedIn + byHand, "data/" + HubLayerName, layer}, more...)...)
}

// origins lists each device with its file.
func origins(c *Config) string {
	var list []string
	for _, d := range c.Devices {
		list = append(list, d.ID+"@"+filepath.Base(d.File))
	}
	return strings.Join(list, " ")
}

func says(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(got); !strings.Contains(text, part) || strings.Contains(text, "hunter2") {
			t.Errorf("got %q, want %q and no secret", text, part)
		}
	}
}

// hubsKeys tries every key of a table as a hub's file would write it, and gives those that are not refused for their name.
func hubsKeys(table reflect.Type, path, header string) (open []string) {
	for _, f := range fieldsOf(table) {
		key := joinKey(path, f.name)
		inner := table.FieldByIndex(f.index).Type
		switch f.shape {
		case shapeSection:
			open = append(open, hubsKeys(inner, key, header+"["+key+"]\n")...)
		case shapeEntries:
			open = append(open, hubsKeys(inner.Elem(), key, header+"[["+key+"]]\n")...)
		default:
			for _, name := range f.names() {
				if !strings.Contains(fmt.Sprint(CheckHubFile("a.toml", header+name+" = 'x'")), "hand-written file") {
					open = append(open, joinKey(path, name))
				}
			}
		}
	}
	return open
}

// Whoever opens a key to the hub must add it here, and so say that it is harmless.
func TestTheHubMaySetOnlyTheseKeys(t *testing.T) {
	want := strings.Fields("heartbeat_url heartbeat_interval find_by_mac hours needs")
	for table, keys := range map[string]string{
		"typing":  "enabled lease sample_rate",
		"group":   "name hours needs",
		"webhook": "name url secret",
		"device":  "id url name kind group interval timeout failures silence depends_on mac find_by_mac model serial fields options",
		"alert": "name type url states about verdicts groups kinds reasons sites gateway hold repeat unless_taken summary " +
			"token user password from to tenant client_id client_secret token_url scope headers body max_length",
	} {
		for key := range strings.FieldsSeq(keys) {
			want = append(want, table+"."+key)
		}
	}
	root := reflect.TypeFor[Config]()
	equal(t, slices.Sorted(slices.Values(hubsKeys(root, "", ""))), slices.Sorted(slices.Values(want)))
	for _, f := range fieldsOf(root) {
		if f.remote && (!f.reloadable || TableOf(f.name) == "" && f.name != findByMACKey) {
			t.Errorf("%s needs a restart, or belongs to no entry", f.name)
		}
	}
}

func TestNoSpellingGetsPastTheHubsRules(t *testing.T) {
	const closed, local, port = "cannot be set from the hub", "only a hand-written file may name", "a serial port or another path"
	const device, alert = "[[device]]\nid = 'a'\n", "[[alert]]\ntype = 'http'\n"
	for text, want := range map[string]string{
		"\n[uplink]\nmax_role = 'admin'":      "a.toml:3: uplink.max_role: " + closed,
		"UpLink.URL = ''":                     "a.toml:1: uplink.URL: " + closed,
		"'uplink' = { password = 'hunter2' }": "uplink.password: " + closed,
		`"\u0075plink".manage = false`:        "uplink.manage: " + closed,
		"'uplink.url' = ''":                   "unknown key",
		"[uplink]":                            "uplink: " + closed,
		"'to\u212Aen' = [{ name = 'a', role = 'admin', hash = 'hunter2' }]": "token: " + closed,
		"data_dir = 'elsewhere'":                                                      "data_dir: " + closed,
		"MANAGE = true":                                                               "manage: " + closed,
		"Heartbeat_URL_File = 'key'":                                                  local,
		"heartbeat_url_env = 'KEY'":                                                   local,
		"heartbeat_url = 'http://127.0.0.1:9100/hunter2'":                             "a.toml:1: heartbeat_url: port 9100",
		"webhook = [{ url = 'http://127.0.0.1:20007/hunter2' }]":                      "could disturb a sale",
		"webhook = [{ url = 'http://127.0.0.1/', CA_File = 'key' }]":                  "webhook.ca_file: " + local,
		alert + "url = 'http://127.0.0.1/'\nheaders = { Key_Env = 'KEY' }":            local,
		alert + "url = 'http://127.0.0.1/'\nbody_file = 'key'":                        local,
		alert + "url = 'http://127.0.0.1/'\nbody = '{{env \"KEY\"}}'":                 "alert.body",
		device + "url = 'snmp://127.0.0.1'\n[device.Options]\ncommunity_FILE = 'key'": local,
		device + "url = 'snmp://127.0.0.1?community_file=key'":                        "device.url",
		device + "url = 'snmp://127.0.0.1?community%5Fenv=KEY'":                       "device.url",
		device + "url = 'usb://04b8:0e15?sysfs=/no/such/folder'":                      "sysfs can only be set in a config file",
		device + "url = 'http://127.0.0.1/'\noptions.expect = 'ok'":                   "expect can only be set in a config file",
		device + "url = 'ping://127.0.0.1'\nmac_file = 'key'":                         "unknown key",
		device + "url = 'tcp://127.0.0.1:20007'":                                      "could disturb a sale",
		device + "url = ' ESCPOS:///dev/ttyUSB99'":                                    port,
		device + "url = 'escpos:///no/such/file'":                                     port,
		device + "url = 'escpos://com99:'":                                            port,
		device + `url = 'escpos://\\.\COM99?baud=9600'`:                               port,
		"hours.timezone = '../../no/such/file'":                                       "is not a time zone",
		alert + "url = hunter2":                                                       "a.toml:3: url: not valid TOML",
		strings.Repeat("[[group]]\nname = 'a'\n", 2001):                               "at most 2000 groups",
	} {
		says(t, CheckHubFile("a.toml", text), want)
	}
}

func TestTheHubChecksOnlyWhatHoldsAtEverySite(t *testing.T) {
	for _, text := range []string{
		"",
		"\ufeff[hours]\r\ntimezone = 'Europe/Lisbon'\r\n",
		pushed("a", "depends_on = 'the-shops-own-switch'"),
		"[[device]]\nid = 'a'\nurl = 'winspool://Receipts'\n[[device]]\nid = 'b'\nurl = 'usb://04b8:0e15'",
	} {
		if err := CheckHubFile("a.toml", text); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestHubFilesCombineInNameOrderAndMustNotClash(t *testing.T) {
	shop := loadText(t, optedIn)
	both, err := shop.WithHubFiles(hubFiles("b.toml", pushed("b", "depends_on = 'a'"), "a.toml", "typing.enabled = false\n"+pushed("a")))
	equal(t, err, nil)
	equal(t, origins(both), "a@a.toml b@b.toml")
	equal(t, both.Typing.Enabled, false)

	for _, pair := range [][2]string{
		{pushed("a"), pushed(" a ")},
		{"hours.timezone = 'UTC'", "[Hours]\nmon = 'closed'"},
		{"group = [{ name = 'Deli' }]", "group = [{ name = 'DELI' }]"},
		{"heartbeat_url = 'http://127.0.0.1/hunter2'", "heartbeat_interval = '1h'"},
		{"find_by_mac = true", "find_by_mac = false"},
		{"webhook = [{ url = 'http://127.0.0.1/hunter2' }]", "webhook = [{ url = 'http://127.0.0.1/hunter2' }]"},
	} {
		_, err := shop.WithHubFiles(hubFiles("b.toml", pair[1], "a.toml", pair[0]))
		says(t, err, "hub/b.toml:1: ", "is set in hub/a.toml:1 too")
	}
}

func TestAClashWithAHandWrittenEntryIsRefusedWhenNewAndLeftOutWhenStored(t *testing.T) {
	const hook = "[[webhook]]\nurl = 'http://127.0.0.1/hunter2'\n"
	for _, c := range []struct{ byHand, fromHub, conflict, inForce string }{
		{pushed("a"), pushed("a"), `hub/chain.toml:1: device: "a" is also set by hand on the gateway, in shop.toml:3`, "a@shop.toml z@chain.toml"},
		{"[needs]\n", "needs.printer = 1\n", "needs: is also set by hand", "z@chain.toml"},
		{"heartbeat_url = 'http://127.0.0.1/hunter2'", "heartbeat_interval = '24h'\n", "is also set by hand", "z@chain.toml"},
		{hook + "name = 'ours'", hook + "name = 'theirs'\n", "has the same url", "z@chain.toml"},
		{"status.max_devices = 1", pushed("a") + pushed("b"), "status.max_devices is 1", "a@chain.toml"},
		{pushed("a", "depends_on = 'b'"), pushed("b", "depends_on = 'a'"), "in a circle", "a@shop.toml b@chain.toml z@chain.toml"},
		{"", pushed("b", "depends_on = 'gone'"), `no device has the id "gone"`, "b@chain.toml z@chain.toml"},
		{"", "closed_by_an_upgrade = 1\n", "hub/chain.toml:1: closed_by_an_upgrade", ""},
		{"", "not TOML\n", "not valid TOML", ""},
	} {
		fromHub := c.fromHub + pushed("z")
		_, err := loadText(t, optedIn+c.byHand).WithHubFiles(hubFiles("chain.toml", fromHub))
		says(t, err, strings.Replace(c.conflict, "shop.toml", "a.toml", 1))

		stored := mustLoad(t, withHub(t, c.byHand, fromHub))
		equal(t, origins(stored), c.inForce)
		says(t, stored.HubConflicts(), c.conflict)
		says(t, stored.Warnings(), c.conflict)
		equal(t, len(stored.HubFiles()), 1)
	}
}

func TestTheSampleConfigLeavesEveryEntryToTheHub(t *testing.T) {
	sample, err := os.ReadFile("../packaging/siterelay.toml")
	equal(t, err, nil)
	shop := mustLoad(t, sources(t, "shop.toml", string(sample), "conf.d/uplink.toml", optedIn))
	c, err := shop.WithHubFiles(hubFiles("a.toml",
		"heartbeat_url = 'http://127.0.0.1/'\nfind_by_mac = true\ntyping.enabled = false\nhours.daily = '9-17'\nneeds.printer = 1"))
	if err != nil || c.Typing.Enabled {
		t.Error(err)
	}
}

func TestAVariableWinsOverTheHub(t *testing.T) {
	src := withHub(t, "", "typing.enabled = true")
	src.Env = env("SITERELAY_TYPING_ENABLED", "false")
	c := mustLoad(t, src)
	equal(t, c.Typing.Enabled, false)
	says(t, c.HubConflicts(), "in SITERELAY_TYPING_ENABLED")
}

func TestAHandWrittenMistakeIsNotBlamedOnTheHub(t *testing.T) {
	equal(t, errorsIn(t, withHub(t, "log_level = 'loud'", pushed("a"))), `shop.toml:3: log_level: "loud" is not one of debug, info, warn, error`)
}

func TestTheHubWinsOverTheDashboardAndTakesNoneOfItsSecrets(t *testing.T) {
	const managed = "hours.timezone = 'Asia/Tokyo'\n[[device]]\nid = 'a'\nurl = 'snmp://127.0.0.1'\noptions.community = 'hunter2'"
	src := withHub(t, "", "hours.timezone = 'Europe/Lisbon'\n[[device]]\nid = 'a'\nurl = 'snmp://127.0.0.2'", "data/managed.toml", managed)
	c := mustLoad(t, src)
	equal(t, origins(c), "a@chain.toml")
	equal(t, len(c.Devices[0].Options), 0)
	equal(t, len(c.HubConflicts()), 0)
	zone, err := Zone(src)
	equal(t, fmt.Sprint(zone, c.Hours.Zone(), err), "Europe/Lisbon Europe/Lisbon <nil>")

	withdrawn, err := c.WithHubFiles(nil)
	equal(t, err, nil)
	equal(t, origins(withdrawn), "a@managed.toml")
}

func TestTheHubsFindByMACIsOnlyForItsOwnDevices(t *testing.T) {
	c := mustLoad(t, withHub(t, pushed("hand"), "find_by_mac = true\n"+pushed("hub"), "data/managed.toml", pushed("dashboard")))
	for _, d := range c.Devices {
		equal(t, d.FindByMAC, d.ID == "hub")
	}
	equal(t, c.FindByMAC, false)
}

func TestADamagedHubLayerIsLeftOutAndSaidSo(t *testing.T) {
	src := withHub(t, pushed("a", "depends_on = 'switch-1'"), pushed("switch-1"))
	path := HubLayerFile(mustLoad(t, src).DataDir)
	whole := string(EncodeHubLayer(hubFiles("chain.toml", pushed("switch-1"))))
	for _, damaged := range []string{
		"", whole[:len(whole)/2], "{}", strings.Repeat("\x00", len(whole)),
		strings.Replace(whole, "switch-1", "switch-2", 1), strings.Replace(whole, `"format": 1`, `"format": 2`, 1),
	} {
		equal(t, os.WriteFile(path, []byte(damaged), 0o600), nil)
		c := mustLoad(t, src)
		equal(t, origins(c), "a@shop.toml")
		equal(t, len(c.HubFiles()), 0)
		says(t, c.Warnings(), "not in force until the hub sends it again")
	}
}

func TestHubFileHasSecret(t *testing.T) {
	const device = "[[device]]\nid = 'a'\n"
	for text, want := range map[string]bool{
		"hours.mon = 'closed'\n" + device + "url = 'snmp://127.0.0.1?version=1'": false,
		device + "url = 'http://127.0.0.1/'":                                     false,
		device + "url = 'http://127.0.0.1/hunter2'":                              true,
		device + "url = 'snmp://127.0.0.1?community=hunter2'":                    true,
		device + "url = 'snmp://127.0.0.1'\nOptions.Community = 'hunter2'":       true,
		"alert = [{ type = 'slack', url = 'http://127.0.0.1/hunter2' }]":         true,
		"heartbeat_url = 'http://127.0.0.1/hunter2'":                             true,
		"hunter2": true,
	} {
		if HubFileHasSecret(text) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}

func FuzzHubLayer(f *testing.F) {
	f.Add(pushed("a", "depends_on = 'shop'") + "[hours]\nmon = '9-17'")
	f.Add("typing.lease = '5s'\nuplink.url = ''\ndevice = [1]")
	f.Add(string(EncodeHubLayer(hubFiles("a.toml", pushed("a")))))
	shop := loadText(f, optedIn+pushed("shop"))
	f.Fuzz(func(t *testing.T, text string) {
		if list, err := decodeHubLayer([]byte(text)); err == nil {
			again, _ := decodeHubLayer(EncodeHubLayer(list))
			equal(t, again, list)
		}
		src := shop.Held()
		src.hub.files = hubFiles("a.toml", text)
		c := mustLoad(t, src)
		equal(t, NeedRestart(shop, c), nil)
		equal(t, []any{c.Devices[0], c.Tokens, c.Manage, c.LogLevel, c.MQTT}, []any{shop.Devices[0], shop.Tokens, shop.Manage, shop.LogLevel, shop.MQTT})
	})
}
