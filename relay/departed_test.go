package relay

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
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
	equal(t, "the event", g.log()[2].Type, "note.removed")
	g.restart()
	g.report("applied", `{"device":"a","state":"online"}`)
	equal(t, "on its return", g.entityNames(), "device/a")
	g.command("conflict", "ana", "3", "note.save", `{"room":"a","text":"new","base_version":1}`)
	g.command("ok", "ana", "4", "note.save", `{"room":"a","text":"new"}`)
}

func TestRemovedDevicesNotesNeverFillTheDatabase(t *testing.T) {
	g := start(t, Options{MaxSize: 2_000_000})
	for i := range 400 {
		fails(t, "configure", g.Configure(t.Context(), Site{Devices: []Device{{ID: fmt.Sprint("d", i)}}}), nil)
		g.command("ok", "ana", fmt.Sprint(i), "note.save", fmt.Sprintf(`{"room":"d%d","text":%q}`, i, strings.Repeat("x", maxNote)))
	}
	equal(t, "entities", g.entityNames(), "device/d399 note/d399")
}

func TestADeviceThatLeavesTheConfigAndReturnsHasItsMaintenanceAndNote(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := Site{Devices: []Device{{ID: "a", Polled: true}, {ID: "b"}, {ID: "short"}}}
		g := start(t, Options{Site: site})
		g.observe("a", devices.Offline)
		g.command("ok", "ana", "1", "note.save", `{"room":"a","text":"Part ordered"}`)
		g.command("ok", "ana", "2", "maintenance.start", `{"device":"a","reason":"Repair"}`)
		g.command("ok", "ana", "3", "maintenance.start", `{"device":"b","duration_ms":600000}`)
		g.command("ok", "ana", "4", "maintenance.start", `{"device":"short","duration_ms":1000}`)
		g.options.Site = Site{}
		g.restart()
		equal(t, "entities", g.entityNames(), "")
		equal(t, "the warning", strings.Contains(g.notice(noticeDeparted), "a, b, short"), true)

		time.Sleep(time.Minute)
		g.restart()
		fails(t, "configure", g.Configure(t.Context(), site), nil)
		equal(t, "maintenance", g.is("a", "maintenance").Maintenance.Reason, "Repair")
		g.is("b", "maintenance")
		g.is("short", "unknown")
		note, _ := g.Latest("note/a")
		equal(t, "note", strings.Contains(string(note.JSON), `"text":"Part ordered","by":"ana"`), true)
		time.Sleep(10 * time.Minute)
		g.is("b", "unknown")

		fails(t, "configure", g.Configure(t.Context(), Site{Devices: site.Devices[1:]}), nil)
		equal(t, "a warning for one of three at a reload", g.notice(noticeDeparted), "")
		fails(t, "age", g.do(t.Context(), 1, func(*txn) { time.Sleep(8 * 24 * time.Hour) }), nil)
		g.settle()
		equal(t, "kept after a week", len(g.Checkpoint(departedPrefix+"a")), 0)
	})
}

func TestAFullSizeLimitIsNamed(t *testing.T) {
	var site Site
	for i := range 2000 {
		site.Devices = append(site.Devices, Device{ID: fmt.Sprint("printer-", i)})
	}
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{Site: site, MaxSize: 1_000_000})
		// Each attempt to recover succeeds, until the config has to be stored again.
		seen := make(chan string, 100)
		go func() {
			for changed := g.Changed(); len(seen) < cap(seen); changed = g.Changed() {
				seen <- g.notice(noticeStore)
				select {
				case <-changed:
				case <-t.Context().Done():
					return
				}
			}
		}()
		time.Sleep(2 * time.Second)
		for range len(seen) {
			if message := <-seen; !strings.Contains(message, "status.max_size") {
				t.Fatalf("the notice is %q", message)
			}
		}
	})
}
