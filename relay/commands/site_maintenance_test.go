package commands

import (
	"fmt"
	"testing"
	"time"

	"siterelay/devices"
	"siterelay/relay/internal/rules"
	"siterelay/relay/internal/state"
)

const refit = `{"reason":"Refit","duration_ms":3600000}`

func (s *shop) add(id string) {
	s.t.Helper()
	if _, err := s.Report(rules.Report{Device: id, Reading: devices.Reading{State: devices.Offline}}); err != nil {
		s.t.Fatal(err)
	}
}

// expect takes the state of each of the devices a, b and c that exists, with the reason of its maintenance.
func (s *shop) expect(want string) {
	s.t.Helper()
	var got []string
	for _, id := range []string{"a", "b", "c"} {
		switch d := s.Device(id); {
		case d == nil:
		case d.Maintenance == nil:
			got = append(got, string(d.State))
		default:
			got = append(got, string(d.State)+":"+d.Maintenance.Reason)
		}
	}
	if fmt.Sprint(got) != want {
		s.t.Fatalf("the devices are %v, want %s", got, want)
	}
}

func TestASitesMaintenanceCoversEveryDeviceAndLeavesEachItsOwn(t *testing.T) {
	s := newShop(t)
	s.send("conflict: the site has no devices", "ana", "site_maintenance.start", refit)
	s.report(devices.Online)
	s.add("b")
	s.send("ok", "ben", "maintenance.start", `{"device":"b","reason":"Short","duration_ms":60000}`)
	s.send("ok", "ana", "site_maintenance.start", refit)
	s.add("c")
	s.expect("[maintenance:Refit maintenance:Short maintenance:Refit]")

	s.send("conflict: a is in maintenance with the whole site", "ben", "maintenance.end", `{"device":"a"}`)
	s.send("ok", "ben", "maintenance.start", `{"device":"c","reason":"Long","if_maintenance":{}}`)
	s.Advance(time.Hour - time.Second)
	s.expect("[maintenance:Refit maintenance:Refit maintenance:Long]")
	s.Advance(time.Second)
	s.expect("[online offline maintenance:Long]")
	if m := s.Device("c").SiteMaintenance; m != nil {
		t.Fatalf("c still has the site's %+v", m)
	}
}

func TestASitesMaintenanceEndsInOneCommitAndOnlyTheOneThatIsNamed(t *testing.T) {
	s := newShop(t)
	s.MaxCommitBytes = 1
	s.add("a")
	s.add("b")
	s.send("invalid: maintenance for a whole site needs an end", "ana", "site_maintenance.start", `{"duration":5}`)
	s.send("not_found: there is no site", "ana", "site_maintenance.start", `{"site":"other","duration_ms":5}`)
	s.send("ok", "ana", "site_maintenance.start", refit)
	s.send("conflict: ana has set another", "ben", "site_maintenance.start", `{"duration_ms":5,"if_maintenance":{}}`)
	s.send("conflict: ana has set another", "ben", "site_maintenance.end", `{"if_maintenance":{"by":"cy"}}`)
	s.expect("[maintenance:Refit maintenance:Refit]")
	s.send("ok", "ben", "site_maintenance.end", `{"if_maintenance":{"by":"ana","reason":"Refit"}}`)
	s.expect("[offline offline]")
	s.send("ok", "ben", "site_maintenance.end", `{}`)
}

func TestASitesMaintenanceKeepsItsLengthWhenTheClockIsSet(t *testing.T) {
	s := newShop(t)
	s.add("a")
	s.send("ok", "ana", "site_maintenance.start", refit)
	s.Conditions.Now.Wall = s.Conditions.Now.Wall.Add(48 * time.Hour)
	s.Conditions.ClockStepped = true
	s.Conditions.ClockFix = &state.ClockFix{AfterSeq: s.State.Head().Seq}
	s.Cycle(nil)
	if got, want := s.Device("a").Maintenance.Until, s.Conditions.Now.Wall.Add(time.Hour).UnixMilli(); got != want {
		t.Fatalf("it ends at %d, want %d", got, want)
	}
	s.Advance(time.Hour)
	s.expect("[offline]")
}
