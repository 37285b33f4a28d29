package settings_test

import (
	"testing"

	"siterelay/config"
)

func TestWhatTheHubSetsIsReadOnly(t *testing.T) {
	t.Parallel()
	layer := config.EncodeHubLayer([]config.HubFile{{Name: "chain.toml", Text: "needs.printer = 1\n" +
		"alert = [{ name = 'Office', type = 'slack', url = 'http://127.0.0.1:1/hunter2' }]\n" + pushDevice("till", "name = 'Till'")}})
	const restoredEarlier = "heartbeat_url = 'http://127.0.0.1:1/'\n[typing]\nlease = '9s'\n[[webhook]]\nurl = 'http://127.0.0.1:1/'\n"
	g := start(t, "status.max_devices = 2", "data/"+config.HubLayerName, string(layer), "data/managed.toml", restoredEarlier)

	for _, shown := range []object{g.entry("devices", "till"), g.entry("alerts", "Office"), g.expect(200, "GET config/needs", "").body} {
		if shown["source"] != "hub" || shown["file"] != "chain.toml" {
			t.Errorf("got %v", shown)
		}
	}
	lacks(t, g.expect(200, "GET config/alerts", "").text, "hunter2")
	for _, request := range []string{"PUT config/devices/till", "DELETE config/devices/till", "DELETE config/alerts/office", "PUT config/needs"} {
		contains(t, g.expect(409, request, "{}").text, "set by head office", "chain.toml")
	}
	contains(t, g.expect(200, "GET config/sheet", "").text, "till,push:,Till")
	contains(t, g.expect(200, "POST config/sheet", "id,url,name\ntill,push:,Other\n").text, `"fixed"`, "set by head office")
	lacks(t, g.expect(200, "POST config/sheet?remove=true", "id,url\nnew,push:\n").text, `"removed"`)

	g.expect(200, "PUT config/devices/second", object{"url": "push:", "depends_on": "till"})
	contains(t, g.stored(), "heartbeat_url", `lease = "9s"`, "[[webhook]]")
	contains(t, g.expect(409, "PUT config/devices/third", object{"url": "push:"}).text, "head office", "status.max_devices")
}
