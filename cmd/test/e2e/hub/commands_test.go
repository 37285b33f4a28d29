//go:build unix

package hub_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"

	"siterelay/cmd/test/rig"
	"siterelay/rtc/client"
	"siterelay/rtc/wire"
)

// expectResult sends a command over HTTP, and checks that its result starts with "ok", or with "CODE: MESSAGE".
func expectResult(t *testing.T, gateway *client.Gateway, want, id, name, args string) wire.Result {
	t.Helper()
	var result wire.Result
	if err := gateway.Do(t.Context(), "POST", "/v1/commands", wire.Command{ID: id, Name: name, Args: json.RawMessage(args)}, &result); err != nil {
		t.Error(err)
	}
	got := "ok"
	if result.Error != nil {
		got = result.Error.Code + ": " + result.Error.Message
	}
	if !strings.HasPrefix(got, want) {
		t.Errorf("%s %s: got %q, want %q", name, args, got, want)
	}
	return result
}

func TestS14S16S18AHubCarriesCommandsToItsSites(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir())
	hub := startHub(t, server.url, "")
	const operable = "max_role = 'operator'"
	harbour, market := startSite(t, "harbour", server.url, operable), startSite(t, "market", server.url, "")
	old := rig.Start(t, rig.Setup{Binary: rig.Released(t), Config: fmt.Sprintf("site = 'old'\n[uplink]\nurl = %q\n%s", server.url, operable)})
	all := sites{"harbour": harbour, "market": market, "old": old}
	for _, site := range all {
		site.Report(rig.Report{Device: "till", Group: "Deli", State: "offline"}, rig.Report{Device: "oven", Group: "Bakery", State: "offline"})
	}
	awaitEqual(t, hub, all)
	ana := clientOf(t, hub, hub.Token("ana", "operator"))
	seller := clientOf(t, hub, hub.Run("token", "create", "seller", "--role", "operator", "--groups", "Deli", "--sites", "harbour"))

	expectResult(t, ana, "forbidden: this takes the operator role, and the site's max_role", "1", "incident.ack", `{"device":"market:till"}`)
	expectResult(t, ana, "site_too_old", "1", "incident.ack", `{"device":"old:till"}`)
	awaitText(t, hub, "/v1/sites", `"cannot":["commands","config","groups","site_maintenance"]`)
	expectResult(t, ana, "invalid: on a hub", "1", "incident.ack", `{"device":"till"}`)
	expectResult(t, seller, "not_found: there is no site", "1", "incident.ack", `{"device":"old:till"}`)
	expectResult(t, seller, "not_found: there is no device", "1", "incident.ack", `{"device":"harbour:oven"}`)
	expectResult(t, seller, "not_found: there is no room", "1", "note.save", `{"room":"harbour:site","text":"","base_version":9}`)
	expectResult(t, seller, "forbidden", "1", "site_maintenance.start", `{"site":"harbour","duration_ms":1000}`)
	expectResult(t, seller, "ok", "1", "incident.ack", `{"device":"harbour:till"}`)

	// The first try goes directly, and its repeats through the hub, whose copy has moved on by then.
	const save = `{"room":"%s","text":"Rolls ordered","base_version":0}`
	guest := watch(t, ana, "harbour")
	guest.await("welcome to harbour")
	_, err := guest.CommandWithID(t.Context(), "2", "note.save", json.RawMessage(fmt.Sprintf(save, "till")))
	must(t, err)
	for range 2 {
		if result := expectResult(t, ana, "ok", "2", "note.save", fmt.Sprintf(save, "harbour:till")); result.Seq != stateOf(t, hub).seq {
			t.Errorf("the result names event %d of the hub's %d", result.Seq, stateOf(t, hub).seq)
		}
	}
	expectResult(t, ana, "conflict", "3", "note.save", fmt.Sprintf(save, "harbour:till"))
	if saves := strings.Count(harbour.Request("/v1/history", nil), "Rolls ordered"); saves != 1 {
		t.Errorf("the note was saved %d times", saves)
	}

	// A frozen site holds up no other, and does nothing once it wakes.
	harbour.Freeze()
	var waiting sync.WaitGroup
	waiting.Go(func() {
		expectResult(t, ana, "site_unreachable", "4", "maintenance.start", `{"device":"harbour:oven"}`)
	})
	expectResult(t, ana, "forbidden", "5", "incident.ack", `{"device":"market:till"}`)
	waiting.Wait()
	harbour.Signal(syscall.SIGCONT)

	if out := hub.Run("maintenance", "start", "--site", "harbour", "--group", "deli"); !strings.HasPrefix(out, "harbour:till is in") || strings.Contains(out, "oven") {
		t.Errorf("maintenance of a group printed %s", out)
	}
	awaitState(t, harbour, "device/oven", "offline")
	out, err := hub.Command("maintenance", "start", "--site", "old,harbour", "--reason", "Refit").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "harbour is in maintenance until") || !strings.Contains(string(out), "old: the site's gateway is too old") {
		t.Errorf("maintenance of two sites gave %v: %s", err, out)
	}
	awaitState(t, hub, "device/harbour:oven", "maintenance")
	awaitEqual(t, hub, all)
	if out := hub.Run("sites"); strings.Count(out, "in maintenance until") != 1 {
		t.Errorf("with one site in maintenance, the list is\n%s", out)
	}
	for g, line := range map[*rig.Gateway]string{hub: "command for a site", harbour: "command from the hub"} {
		if !strings.Contains(g.Log(), line) {
			t.Errorf("no audit line %q in\n%s", line, g.Log())
		}
	}
}
