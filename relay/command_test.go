package relay

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/relay/commands"
	"siterelay/relay/setup"
	"siterelay/relay/tokens"
)

func TestS16RepeatedCommandHasItsEffectOnce(t *testing.T) {
	g := start(t, Options{})
	const save = `{"room":"site","text":"hello","base_version":0}`
	seq := g.command("ok", "ana", "c1", "note.save", save)
	g.addEvents(3)
	g.restart()
	equal(t, "seq of the repeat", g.command("ok", "ana", "c1", "note.save", save), seq)
	g.command("conflict", "ben", "c1", "note.save", save)
	g.command("ok", "ben", "c1", "note.save", `{"room":"site","text":"mine","base_version":1}`)
	events := g.events()
	equal(t, "events", len(events), 5)
	equal(t, "cause", events[4].Actor+" "+events[4].Command, "ben c1")
}

func TestS14RoleDecidesEachCommand(t *testing.T) {
	g := start(t, Options{})
	for name, allowed := range map[string]string{
		"note.save": "operator admin", "maintenance.start": "operator admin", "maintenance.end": "operator admin",
		"incident.ack": "operator admin", "device.check": "operator admin", "device.remove": "admin",
	} {
		for _, role := range append(tokens.Roles(), "", "root") {
			_, err := g.Command(t.Context(), commands.Command{Actor: "x", Scope: tokens.Scope{Role: role}, ID: "1", Name: name, Args: []byte(`{"role":"admin"}`)})
			var refusal *commands.Refusal
			forbidden := errors.As(err, &refusal) && refusal.Code == commands.Forbidden
			equal(t, fmt.Sprint(name, " forbidden to ", role), forbidden, role == "" || !strings.Contains(allowed, string(role)))
		}
	}
}

func TestRefusedCommandsChangeNothing(t *testing.T) {
	g := start(t, Options{Setup: setup.Shop{Devices: []setup.Device{{ID: "a"}}}})
	g.report("applied", `{"device":"a","state":"online"}`)
	for _, c := range [][3]string{
		{"invalid", "reboot", `{}`}, {"invalid", "note.save", `[]`}, {"invalid", "note.save", `{"room":"a"}`},
		{"invalid", "note.save", `{"room":"a","text":7}`},
		{"invalid", "note.save", `{"room":"a","text":"` + strings.Repeat("é", 4001) + `"}`},
		{"invalid", "note.save", `{"room":"a","text":"card 4111 1111 1111 1111"}`},
		{"not_found", "note.save", `{"room":"b","text":""}`}, {"conflict", "note.save", `{"room":"a","text":"","base_version":1}`},
		{"invalid", "maintenance.start", `{"device":"a","duration_ms":-1}`},
		{"invalid", "maintenance.start", `{"device":"a","reason":"4111111111111111"}`},
		{"not_found", "maintenance.start", `{"device":"b"}`}, {"invalid", "maintenance.end", ``},
		{"conflict", "incident.ack", `{"device":"a"}`}, {"conflict", "device.remove", `{"device":"a"}`},
		{"conflict", "device.check", `{"device":"a"}`},
	} {
		g.command(c[0], "ana", "same", c[1], c[2])
	}
	g.command("invalid", "ana", "", "note.save", `{"room":"a","text":""}`)
	equal(t, "head", g.Head().Seq, 2)
	g.command("ok", "ana", "same", "note.save", `{"room":"a","text":"`+strings.Repeat("é", 4000)+`"}`)
}

func TestMaintenanceOverlaysTheReading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{})
		g.report("applied", `{"device":"a","state":"online"}`)
		g.command("ok", "ana", "1", "maintenance.start", `{"device":"a","reason":"new roll","duration_ms":60000}`)
		g.report("applied", `{"device":"a","state":"offline","reasons":["cover_open"]}`)
		advance(30 * time.Second)
		g.restart()
		g.setClockOffset(24 * time.Hour) // the timer is monotonic
		advance(29 * time.Second)
		equal(t, "by", g.stateIs("a", "maintenance").Maintenance.By, "ana")
		advance(1100 * time.Millisecond)
		g.stateIs("a", "offline cover_open")

		g.command("ok", "ana", "2", "maintenance.start", `{"device":"a"}`)
		advance(time.Minute)
		g.stateIs("a", "maintenance")
		g.command("ok", "ben", "3", "maintenance.end", `{"device":"a"}`)
		g.stateIs("a", "offline cover_open")
	})
}

func TestIncidentLastsUntilTheDeviceIsOnline(t *testing.T) {
	g := start(t, Options{})
	g.report("applied", `{"device":"a","state":"degraded"}`)
	first := g.command("ok", "ana", "1", "incident.ack", `{"device":"a"}`)
	equal(t, "a second ack by one person", g.command("ok", "ana", "2", "incident.ack", `{"device":"a"}`), first)
	g.command("ok", "ben", "1", "incident.ack", `{"device":"a"}`)
	g.report("applied", `{"device":"a","state":"offline"}`)
	equal(t, "acks", len(g.stateIs("a", "offline").Incident.Acks), 2)
	g.report("applied", `{"device":"a","state":"online"}`)
	equal(t, "incident", g.stateIs("a", "online").Incident, nil)
}

func TestRemovalForgetsTheCounterAndKeepsTheVersion(t *testing.T) {
	g := start(t, Options{MaxDevices: 1})
	g.report("applied", `{"device":"a","state":"online","version":9,"name":"Old"}`)
	g.command("ok", "ana", "1", "device.remove", `{"device":"a"}`)
	equal(t, "room", g.HasRoom("a"), false)
	g.restart()
	equal(t, "version", g.report("applied", `{"device":"a","state":"online","version":1}`).Version, 3)
	equal(t, "name", g.stateIs("a", "online").Name, "")
}

func TestSinceIsTheAgeOfWhatIsShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{})
		minutesOld := func(want int64) {
			t.Helper()
			d, _ := g.device("a")
			equal(t, "minutes", (g.Now().UnixMilli()-d.Since)/60_000, want)
			advance(time.Minute)
		}
		g.report("applied", `{"device":"a","state":"offline","reasons":["unreachable"]}`)
		minutesOld(0)
		g.command("ok", "ana", "1", "maintenance.start", `{"device":"a"}`)
		minutesOld(0)
		g.restart()
		g.command("ok", "ana", "2", "maintenance.end", `{"device":"a"}`)
		minutesOld(2)
		g.report("applied", `{"device":"a","state":"offline","reasons":["paper_out","cover_open"]}`)
		minutesOld(0)
		g.report("applied", `{"device":"a","state":"offline","reasons":["paper_out"]}`)
		minutesOld(1)
		g.command("ok", "ana", "3", "maintenance.start", `{"device":"a"}`)
		g.report("applied", `{"device":"a","state":"offline","reasons":["paper_jam"]}`)
		minutesOld(0)
		g.command("ok", "ana", "4", "maintenance.end", `{"device":"a"}`)
		minutesOld(1)
		equal(t, "the incident's minutes", (g.Now().UnixMilli()-g.stateIs("a", "offline paper_jam").Incident.Since)/60_000, 7)
	})
}

func TestASitesMaintenanceOutlastsARestartAndEndsOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{})
		g.report("applied", `{"device":"a","state":"online"}`)
		seq := g.command("ok", "ana", "1", "site_maintenance.start", `{"duration_ms":60000}`)
		equal(t, "seq", seq, g.Head().Seq)
		g.restart()
		g.report("applied", `{"device":"b","state":"online"}`)
		time.Sleep(59 * time.Second)
		equal(t, "b is covered", g.stateIs("b", "maintenance").Maintenance.WholeSite, true)
		g.stateIs("a", "maintenance")
		time.Sleep(time.Second)
		synctest.Wait()
		g.stateIs("a", "online")
		g.stateIs("b", "online")
	})
}

func TestD10ACommandThatWasGivenUpDoesNotRunLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{CheckNow: func(string) bool {
			time.Sleep(3 * time.Second) // holds up the writer
			return true
		}})
		g.report("applied", `{"device":"a","state":"online"}`)
		send := func(name string) error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, err := g.Command(ctx, commands.Command{Scope: tokens.Scope{Role: tokens.Admin}, ID: name, Name: name, Args: []byte(`{"device":"a"}`)})
			return err
		}
		equal(t, "the first is under way", errors.Is(send("device.check"), ErrStillStoring), true)
		err := send("maintenance.start")
		equal(t, "the second never began", errors.Is(err, ErrUnavailable) && !errors.Is(err, ErrStillStoring), true)
		g.flush()
		g.stateIs("a", "online")
	})
}
