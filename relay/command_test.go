package relay

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/relay/tokens"
)

func TestS16RepeatedCommandHasItsEffectOnce(t *testing.T) {
	g := start(t, Options{})
	const save = `{"room":"site","text":"hello","base_version":0}`
	seq := g.command("ok", "ana", "c1", "note.save", save)
	g.churn(3)
	g.restart()
	equal(t, "seq of the repeat", g.command("ok", "ana", "c1", "note.save", save), seq)
	g.command("conflict", "ben", "c1", "note.save", save)
	g.command("ok", "ben", "c1", "note.save", `{"room":"site","text":"mine","base_version":1}`)
	events := g.log()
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
			_, err := g.Command(t.Context(), Command{Actor: "x", Role: role, ID: "1", Name: name, Args: []byte(`{"role":"admin"}`)})
			var refusal *Refusal
			forbidden := errors.As(err, &refusal) && refusal.Code == Forbidden
			equal(t, fmt.Sprint(name, " forbidden to ", role), forbidden, role == "" || !strings.Contains(allowed, string(role)))
		}
	}
}

func TestRefusedCommandsChangeNothing(t *testing.T) {
	g := start(t, Options{Site: Site{Devices: []Device{{ID: "a"}}}})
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
		time.Sleep(30 * time.Second)
		g.restart()
		g.offset.Store(int64(24 * time.Hour)) // the timer is monotonic
		time.Sleep(29 * time.Second)
		equal(t, "by", g.is("a", "maintenance").Maintenance.By, "ana")
		time.Sleep(1100 * time.Millisecond)
		g.is("a", "offline cover_open")

		g.command("ok", "ana", "2", "maintenance.start", `{"device":"a"}`)
		time.Sleep(time.Minute)
		g.is("a", "maintenance")
		g.command("ok", "ben", "3", "maintenance.end", `{"device":"a"}`)
		g.is("a", "offline cover_open")
	})
}

func TestIncidentLastsUntilTheDeviceIsOnline(t *testing.T) {
	g := start(t, Options{})
	g.report("applied", `{"device":"a","state":"degraded"}`)
	first := g.command("ok", "ana", "1", "incident.ack", `{"device":"a"}`)
	equal(t, "a second ack by one person", g.command("ok", "ana", "2", "incident.ack", `{"device":"a"}`), first)
	g.command("ok", "ben", "1", "incident.ack", `{"device":"a"}`)
	g.report("applied", `{"device":"a","state":"offline"}`)
	equal(t, "acks", len(g.is("a", "offline").Incident.Acks), 2)
	g.report("applied", `{"device":"a","state":"online"}`)
	equal(t, "incident", g.is("a", "online").Incident, nil)
}

func TestRemovalForgetsTheCounterAndKeepsTheVersion(t *testing.T) {
	g := start(t, Options{MaxDevices: 1})
	g.report("applied", `{"device":"a","state":"online","version":9,"name":"Old"}`)
	g.command("ok", "ana", "1", "device.remove", `{"device":"a"}`)
	equal(t, "room", g.HasRoom("a"), false)
	g.restart()
	equal(t, "version", g.report("applied", `{"device":"a","state":"online","version":1}`).Version, 3)
	equal(t, "name", g.is("a", "online").Name, "")
}
