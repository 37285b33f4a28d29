//go:build unix

package hub_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"siterelay/cmd/test/ports"
	"siterelay/cmd/test/rig"
)

const (
	shopsOwnConfig = `manage = true
hours = { timezone = "Europe/Lisbon", weekdays = "09:00-18:00" }
needs.printer = 1
device = [{ id = "by-hand", url = "push:" }]
alert = [{ name = "shop", type = "ntfy", url = "http://127.0.0.1:1/hunter2" }]
`
	// chainFile is as Notepad saves it, and takes a device's id.
	chainFile = "\ufeff[[device]]\r\nid = %q\r\nurl = 'push:'\r\n[[alert]]\r\nname = 'chain'\r\ntype = 'ntfy'\r\nurl = 'http://127.0.0.1:1/hunter2'\r\n"
)

// awaitConfigs waits for the "config" of every site, given as "NAME STATE ERROR" with commas between.
func awaitConfigs(t *testing.T, hub *rig.Gateway, want string) {
	t.Helper()
	rig.Await(t, want, func() error {
		var reply struct {
			Sites []struct {
				ID     string
				Config map[string]string
			}
		}
		must(t, json.Unmarshal([]byte(hub.Request("/v1/sites", nil)), &reply))
		var list []string
		for _, site := range reply.Sites {
			list = append(list, strings.TrimSpace(site.ID+" "+site.Config["state"]+" "+site.Config["error"]))
		}
		got := strings.Join(list, ", ")
		return rig.Unless(got == want, got)
	})
}

func awaitDevices(t *testing.T, site *rig.Gateway, want string) {
	t.Helper()
	rig.Await(t, "the devices "+want, func() error {
		var ids []string
		for entity := range stateOf(t, site).entities {
			if id, isDevice := strings.CutPrefix(entity, "device/"); isDevice {
				ids = append(ids, id)
			}
		}
		slices.Sort(ids)
		return rig.Unless(strings.Join(ids, " ") == want, fmt.Sprint(ids))
	})
}

func awaitInFile(t *testing.T, path, want string) {
	t.Helper()
	rig.Await(t, want+" in "+path, func() error {
		text, _ := os.ReadFile(path)
		return rig.Unless(strings.Contains(string(text), want), string(text))
	})
}

func TestConfigReachesAChainsShopsAndOutlivesAGateway(t *testing.T) {
	t.Parallel()
	hub := rig.Start(t, rig.Setup{Command: []string{"hub", "--sites-listen", "127.0.0.1:" + ports.For(t)}, Config: `hub.site_silence = "2s"`})
	first := rig.Start(t, rig.Setup{Config: shopsOwnConfig})
	second, other := rig.Start(t, rig.Setup{}), rig.Start(t, rig.Setup{})
	dir := t.TempDir()
	apply := func(text string, flags ...string) (string, error) {
		args := append([]string{"sites", "apply", writeFile(t, dir, "chain.toml", text), "--sites", "north-*"}, flags...)
		output, err := hub.Command(args...).CombinedOutput()
		return string(output), err
	}

	// Sites that join later get the file, if they opt in.
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(fmt.Sprintf(chainFile, "v1"))
	must(t, err)
	hub.Run("sites", "apply", writeFile(t, dir, "chain.toml", utf16), "--sites", "north-*")
	first.Run("join", hub.Run("sites", "add", "north-1"), "--manage")
	second.Run("join", hub.Run("sites", "add", "north-2"), "--manage")
	other.Run("join", hub.Run("sites", "add", "north-3"))
	const allApplied = "north-1 applied, north-2 applied, north-3 unmanaged"
	awaitConfigs(t, hub, allApplied)
	awaitDevices(t, first, "by-hand v1")

	// The hub refuses what no site may take, and a site what does not fit there.
	if said, err := apply("[uplink]\nmax_role = 'admin'"); err == nil || !strings.Contains(said, "chain.toml:2: uplink.max_role: cannot be set") {
		t.Errorf("%v: %s", err, said)
	}
	if said, err := apply(fmt.Sprintf(chainFile, "v2")+"[needs]", "--first", "north-1", "--wait"); err == nil || !strings.Contains(said, "refused at 1 site") {
		t.Errorf("%v: %s", err, said)
	}
	awaitConfigs(t, hub, "north-1 refused hub/chain.toml:8: needs: is also set by hand on the gateway, in siterelay.toml:3, which wins; "+
		"remove one of the two, north-2 applied, north-3 unmanaged")
	awaitDevices(t, first, "by-hand v1")
	hub.Run("sites", "cancel", "chain.toml")
	awaitConfigs(t, hub, allApplied)

	// A trial is promoted while a shop is off, and the hub is killed before that is back.
	if said, err := apply(fmt.Sprintf(chainFile, "v3"), "--first", "north-1", "--wait"); err != nil {
		t.Fatal(said)
	}
	awaitDevices(t, first, "by-hand v3")
	awaitDevices(t, second, "v1")
	second.Stop(syscall.SIGTERM)
	hub.Run("sites", "promote", "chain.toml")
	awaitConfigs(t, hub, "north-1 applied, north-2 pending, north-3 unmanaged")
	first.Run("device", "import", writeFile(t, dir, "devices.csv", "id,url\nimported,push:\n"))
	if status, reply := call(t, clientOf(t, first, first.Admin), "PUT /v1/config/devices/dashboard", map[string]string{"url": "push:"}); status != http.StatusOK {
		t.Fatal(reply)
	}
	kept := filepath.Join(hub.DataDir, "kept-configs", "site-north-1.kept")
	awaitInFile(t, kept, "dashboard")
	first.Stop(syscall.SIGKILL)
	hub.Stop(syscall.SIGKILL)
	hub.Serve()
	second.Serve()
	awaitDevices(t, second, "v3")

	// A gateway with nothing of its own takes the dead one's place, even if that was taken off the list.
	awaitState(t, hub, "site/north-1", "offline")
	hub.Run("sites", "forget", "north-1")
	other.Run("join", hub.Run("sites", "add", "north-1", "--replace"), "--manage")
	awaitConfigs(t, hub, allApplied)
	awaitDevices(t, other, "by-hand dashboard imported v3")
	awaitText(t, other, "/v1/config/hours", `"weekdays":"09:00-18:00"`)
	awaitText(t, other, "/v1/config/needs", `"printer":1`)
	awaitInFile(t, filepath.Join(other.DataDir, "managed.toml"), "http://127.0.0.1:1/hunter2")
	rig.Await(t, "the hub's copy of the new gateway", func() error { return rig.Unless(strings.Contains(hub.Log(), "has the kept config back"), "") })
	awaitInFile(t, kept, "by-hand")

	shown := hub.Log() + first.Log() + other.Log() + other.Request("/v1/config/alerts", nil) +
		hub.Request("/v1/configs", nil) + hub.Request("/v1/configs/chain.toml", nil) + hub.Request("/v1/snapshot", nil)
	if strings.Contains(shown, "hunter2") {
		t.Errorf("a secret is in %s", shown)
	}
	for _, path := range []string{kept, filepath.Join(hub.DataDir, "site-configs.json"), filepath.Join(other.DataDir, "hub-config.json")} {
		if info, err := os.Stat(path); err != nil || info.Mode() != fs.FileMode(0o600) {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}

	hub.Run("sites", "withdraw", "chain.toml")
	awaitDevices(t, other, "by-hand dashboard imported")
	hub.Run("sites", "remove", "north-1")
	if _, err := os.Stat(kept); err == nil {
		t.Error("the copy outlives its site")
	}
}
