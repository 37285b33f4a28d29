package relay

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/relay/setup"
)

func (g *gateway) entityNames() string {
	var names []string
	for _, record := range g.Snapshot().Events {
		e, _ := record.Decode()
		names = append(names, e.Entity)
	}
	return strings.Join(names, " ")
}

func TestANoteGoesWithItsDevice(t *testing.T) {
	g := start(t, Options{})
	g.report("applied", `{"device":"a","state":"online"}`)
	g.command("ok", "ana", "1", "note.save", `{"room":"a","text":"old"}`)
	g.command("ok", "ana", "2", "device.remove", `{"device":"a"}`)
	equal(t, "the event", g.events()[2].Type, "note.removed")
	g.restart()
	g.report("applied", `{"device":"a","state":"online"}`)
	equal(t, "on its return", g.entityNames(), "device/a")
	g.command("conflict", "ana", "3", "note.save", `{"room":"a","text":"new","base_version":1}`)
	g.command("ok", "ana", "4", "note.save", `{"room":"a","text":"new"}`)
}

func TestRemovedDevicesNotesNeverFillTheDatabase(t *testing.T) {
	t.Parallel()
	g := start(t, Options{MaxSize: 2_000_000})
	for i := range 400 {
		errorIs(t, "configure", g.Configure(t.Context(), setup.Shop{Devices: []setup.Device{{ID: fmt.Sprint("d", i)}}}), nil)
		g.command("ok", "ana", fmt.Sprint(i), "note.save", fmt.Sprintf(`{"room":"d%d","text":%q}`, i, strings.Repeat("x", 4000)))
	}
	equal(t, "entities", g.entityNames(), "device/d399 note/d399")
}

func TestADeviceThatLeavesTheConfigAndReturnsHasItsMaintenanceAndNote(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := setup.Shop{Devices: []setup.Device{{ID: "a", Polled: true}, {ID: "b"}, {ID: "short"}}}
		g := start(t, Options{Setup: site})
		g.observe("a", devices.Offline)
		g.command("ok", "ana", "1", "note.save", `{"room":"a","text":"Part ordered"}`)
		g.command("ok", "ana", "2", "maintenance.start", `{"device":"a","reason":"Repair"}`)
		g.command("ok", "ana", "3", "maintenance.start", `{"device":"b","duration_ms":600000}`)
		g.command("ok", "ana", "4", "maintenance.start", `{"device":"short","duration_ms":1000}`)
		g.options.Setup = setup.Shop{}
		g.restart()
		equal(t, "entities", g.entityNames(), "")
		equal(t, "the warning", strings.Contains(g.notice("devices_removed"), "a, b, short"), true)

		advance(time.Minute)
		g.restart()
		errorIs(t, "configure", g.Configure(t.Context(), site), nil)
		equal(t, "maintenance", g.stateIs("a", "maintenance").Maintenance.Reason, "Repair")
		g.stateIs("b", "maintenance")
		g.stateIs("short", "unknown")
		note, _ := g.Latest("note/a")
		equal(t, "note", strings.Contains(string(note.JSON), `"text":"Part ordered","by":"ana"`), true)
		advance(10 * time.Minute)
		g.stateIs("b", "unknown")

		errorIs(t, "configure", g.Configure(t.Context(), setup.Shop{Devices: site.Devices[1:]}), nil)
		equal(t, "a warning for one of three at a reload", g.notice("devices_removed"), "")
		g.freeze(8 * 24 * time.Hour)
		g.flush()
		equal(t, "kept after a week", len(g.Checkpoint("departed/a")), 0)
	})
}
