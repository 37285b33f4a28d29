package commands

import (
	"fmt"
	"testing"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/tokens"
)

// carry is send for a command to a hub that holds an event of its entity.
func (s *shop) carry(want string, held Held, name, args string, values ...any) {
	s.t.Helper()
	parsed, err := Parse(Command{Scope: tokens.Scope{Role: tokens.Operator}, ID: "1", Name: name, Args: fmt.Appendf(nil, args, values...)})
	if err != nil || parsed.Site() != "shop" {
		s.t.Fatalf("%s is not for the shop: %v", args, err)
	}
	s.send(want, "ana@hub", name, "%s", parsed.ArgsForSite(held))
}

func heldAs(eventType string, version int64, data any) Held {
	encoded, _ := event.Marshal(data)
	return Held{Type: eventType, Version: version, Data: encoded}
}

func TestD5AVersionOfTheHubsCopyReplacesOnlyTheTextThatItHad(t *testing.T) {
	const save = `{"room":"shop:site","text":%q,"base_version":%d}`
	s := newShop(t)
	s.carry("ok", Held{}, "note.save", save, "one", 0)
	s.carry("conflict", Held{}, "note.save", save, "the copy lags", 0)
	s.send("ok", "ben", "note.save", `{"room":"site","text":"two","base_version":1}`)

	// The hub counts for itself, so its version 2 is not the site's.
	s.carry("conflict", heldAs(event.NoteSaved, 2, event.Note{Text: "one"}), "note.save", save, "mine", 2)
	copied := heldAs(event.NoteSaved, 7, event.Note{Text: "two"})
	s.carry("conflict", copied, "note.save", save, "mine", 2)
	s.carry("ok", copied, "note.save", save, "three", 7)
	s.carry("conflict", copied, "note.save", `{"room":"shop:site","text":"x","base_text":"two","base_version":3}`)
	s.carry("ok", copied, "note.save", `{"room":"shop:site","text":"four","base_text":"three"}`)
}

func TestTheTimesOfAHubsCopyNameTheSameAtASiteWhoseClockIsOff(t *testing.T) {
	const shift = 3_600_000
	s := newShop(t)
	s.report(devices.Offline)
	s.send("ok", "ben", "maintenance.start", `{"device":"a","duration_ms":60000}`)
	copied := s.Device("a").WithTimes(func(at int64) int64 { return at + shift })
	copied.ClockShift = shift
	held := heldAs(event.DeviceStatus, 1, copied)

	const ack, end = `{"device":"shop:a","if_incident":%d}`, `{"device":"shop:a","if_maintenance":{"by":"ben","until":%d}}`
	s.carry("conflict", held, "incident.ack", ack, copied.Incident.Since+1)
	s.carry("ok", held, "incident.ack", ack, copied.Incident.Since)
	s.carry("ok", held, "incident.ack", ack, s.Device("a").Incident.Since)
	s.carry("conflict", held, "maintenance.end", end, copied.Maintenance.Until+1)
	s.carry("ok", held, "maintenance.end", end, copied.Maintenance.Until)

	s.report(devices.Online)
	s.report(devices.Offline)
	s.carry("conflict", held, "incident.ack", ack, copied.Incident.Since)
}
