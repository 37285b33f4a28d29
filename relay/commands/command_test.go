package commands

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"siterelay/devices"
	"siterelay/relay/internal/rules"
	"siterelay/relay/internal/rules/rulestest"
	"siterelay/relay/internal/state"
	"siterelay/relay/setup"
	"siterelay/relay/tokens"
)

// shop sends commands to rules that have no database. Package relay tests them through the log.
type shop struct {
	*rulestest.Shop
	t    *testing.T
	sent int
}

func newShop(t *testing.T) *shop { return &shop{Shop: rulestest.New(setup.Shop{}), t: t} }

func (s *shop) report(reading devices.State) {
	s.t.Helper()
	s.Advance(time.Second)
	if _, err := s.Report(rules.Report{Device: "a", Reading: devices.Reading{State: reading}}); err != nil {
		s.t.Fatal(err)
	}
}

// send checks that a command succeeds, if want is "ok", or else that its refusal's code and message start with want.
func (s *shop) send(want, actor, name, args string, values ...any) {
	s.t.Helper()
	s.sent++
	eventsBefore := len(s.Events)
	command := Command{Actor: actor, Scope: tokens.Scope{Role: tokens.Operator}, ID: fmt.Sprint(s.sent), Name: name}
	command.Args = fmt.Appendf(nil, args, values...)
	parsed, err := Parse(command)
	if err == nil {
		s.Cycle(func(tx *state.Txn) { _, _, err = parsed.Apply(s.Rules, tx) })
	}
	got := "ok"
	if refusal, refused := errors.AsType[*Refusal](err); refused {
		got = refusal.Code + ": " + refusal.Message
	}
	if !strings.HasPrefix(got, want) {
		s.t.Fatalf("%s %s: got %q, want %q", name, command.Args, got, want)
	}
	if err != nil && len(s.Events) != eventsBefore {
		s.t.Fatalf("%s %s was refused, and made an event", name, command.Args)
	}
}

func TestEveryCommandHasANameOfItsOwnAndIsHeldToItsRole(t *testing.T) {
	names := map[string]bool{}
	for _, h := range table() {
		if names[h.name] || !slices.Contains(tokens.Roles(), h.role) {
			t.Errorf("%q is listed twice, or has no role", h.name)
		}
		names[h.name] = true
		for _, role := range tokens.Roles() {
			_, err := Parse(Command{Scope: tokens.Scope{Role: role}, ID: "1", Name: h.name})
			refusal, refused := errors.AsType[*Refusal](err)
			if forbidden := refused && refusal.Code == Forbidden; forbidden == role.Includes(h.role) {
				t.Errorf("%s sent by a %s: %v", h.name, role, err)
			}
		}
	}
}

func TestD10AnAcknowledgementTakesOnlyTheIncidentThatItNames(t *testing.T) {
	const ack = `{"device":"a","if_incident":%d}`
	s := newShop(t)
	s.report(devices.Offline)
	first := s.Device("a").Incident.Since
	s.report(devices.Degraded)
	s.send("ok", "ana", "incident.ack", ack, first)

	s.report(devices.Online)
	s.send("conflict: the incident on a has ended", "ben", "incident.ack", ack, first)
	s.report(devices.Offline)
	s.send("conflict: the incident on a has ended", "ben", "incident.ack", ack, first)
	s.send("ok", "ben", "incident.ack", `{"device":"a"}`)
	if acks := s.Device("a").Incident.Acks; len(acks) != 1 || acks[0].By != "ben" {
		t.Fatalf("the new incident has %+v", acks)
	}
}

func TestD10MaintenanceReplacesOnlyTheOneThatItNames(t *testing.T) {
	const args = `{"device":"a","if_maintenance":%s}`
	s := newShop(t)
	s.report(devices.Offline)
	s.send("ok", "ana", "maintenance.start", `{"device":"a","reason":"New roll","duration_ms":60000,"if_maintenance":{}}`)
	anas, err := json.Marshal(s.Device("a").Maintenance)
	if err != nil {
		t.Fatal(err)
	}
	s.send("conflict: ana has set another maintenance on a", "ben", "maintenance.start", args, "{}")
	s.report(devices.Online) // The reading underneath is not compared.
	s.send("ok", "ben", "maintenance.start", args, anas)

	s.send("conflict: ben has set another maintenance on a", "ana", "maintenance.end", args, anas)
	s.send("ok", "ana", "maintenance.end", args, `{"by":"ben"}`)
	s.send("ok", "ana", "maintenance.end", args, anas)
	s.send("conflict: the maintenance of a has ended", "ana", "maintenance.start", args, anas)
	s.send("invalid: if_maintenance: found number where an object belongs", "ana", "maintenance.start", args, "7")
	if d := s.Device("a"); d.State != devices.Online {
		t.Fatalf("the device is %s", d.State)
	}
}

func FuzzAnyArgumentsAreAppliedOrRefused(f *testing.F) {
	f.Add([]byte(`{"device":"a","room":"a","text":"x","duration_ms":5,"if_incident":1,"if_maintenance":{"by":"ana"}}`))
	f.Add([]byte(`null`))
	f.Add([]byte(`{"device":["a"]`))
	f.Fuzz(func(t *testing.T, args []byte) {
		s := newShop(t)
		s.report(devices.Offline)
		for _, h := range table() {
			command := Command{Actor: "ana", Scope: tokens.Scope{Role: tokens.Admin}, ID: h.name, Name: h.name, Args: args}
			if atHub, err := Parse(command); err == nil && !json.Valid(atHub.ArgsForSite(Held{})) {
				t.Fatalf("%s: a hub would carry no JSON", h.name)
			}
			parsed, err := Parse(command)
			if err == nil {
				s.Cycle(func(tx *state.Txn) { _, _, err = parsed.Apply(s.Rules, tx) })
			}
			if _, refused := errors.AsType[*Refusal](err); err != nil && !refused {
				t.Fatalf("%s: %v is no refusal", h.name, err)
			}
		}
	})
}
