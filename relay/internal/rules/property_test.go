package rules_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/rules"
	"siterelay/relay/internal/rules/rulestest"
	"siterelay/relay/internal/state"
	"siterelay/relay/setup"
)

// fullConfig has a switch, a printer behind it, and a till that reports. "guest" reports too, and is in no config.
func fullConfig() setup.Shop {
	return setup.Shop{Hours: nightHours{}, Devices: []setup.Device{
		{ID: "switch", Polled: true},
		{ID: "printer", Polled: true, DependsOn: "switch"},
		{ID: "till", Silence: time.Minute, DependsOn: "switch"},
	}}
}

func drawReading(t *rapid.T) devices.Reading {
	return devices.Reading{
		State:   rapid.SampledFrom([]devices.State{devices.Online, devices.Degraded, devices.Offline, devices.Unknown}).Draw(t, "state"),
		Reasons: rapid.SampledFrom([][]string{nil, {"unreachable"}, {"paper_out"}, {"tamper"}}).Draw(t, "reasons"),
	}
}

// editAny commits a change to one of the devices, if that exists.
func editAny(t *rapid.T, shop *rulestest.Shop, change func(*state.Txn, *rules.Draft)) {
	id := rapid.SampledFrom([]string{"switch", "printer", "till", "guest"}).Draw(t, "device")
	shop.Cycle(func(tx *state.Txn) {
		if d := rules.FindDevice(tx, id); d != nil {
			draft := rules.Edit(d)
			change(tx, &draft)
			shop.Rules.Update(tx, draft, rules.Origin{})
		}
	})
}

// A failure prints the seed and the shortest sequence of steps that shows it.
func TestAnySequenceOfChangesLeavesEveryDeviceConsistent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shop := rulestest.New(fullConfig())
		t.Repeat(map[string]func(*rapid.T){
			"report twice": func(t *rapid.T) {
				report := rules.Report{Device: rapid.SampledFrom([]string{"till", "guest"}).Draw(t, "device"), Reading: drawReading(t)}
				_, firstErr := shop.Report(report)
				if changed, err := shop.Report(report); changed || cmp.Or(firstErr, err) != nil {
					t.Fatalf("the same report again: changed %v, errors %v and %v", changed, firstErr, err)
				}
			},
			"observe": func(t *rapid.T) {
				shop.Rules.Observe(rapid.SampledFrom([]string{"switch", "printer"}).Draw(t, "device"), drawReading(t))
				shop.Cycle(nil)
			},
			"start maintenance": func(t *rapid.T) {
				length := rapid.SampledFrom([]time.Duration{0, 30 * time.Second, time.Hour}).Draw(t, "length")
				editAny(t, shop, func(tx *state.Txn, d *rules.Draft) { d.StartMaintenance("ana", "", length, tx.Now) })
			},
			"end maintenance": func(t *rapid.T) {
				editAny(t, shop, func(_ *state.Txn, d *rules.Draft) { d.EndMaintenance() })
			},
			"save a note": func(t *rapid.T) {
				editAny(t, shop, func(tx *state.Txn, d *rules.Draft) { rules.SaveNote(tx, event.Note{Room: d.ID}, rules.Origin{}) })
			},
			"configure": func(t *rapid.T) {
				config := fullConfig()
				config.Devices = config.Devices[:rapid.IntRange(1, len(config.Devices)).Draw(t, "devices")]
				shop.Rules.SetConfig(config)
				shop.Cycle(nil)
			},
			"fail a commit": func(t *rapid.T) {
				report := rules.Report{Device: "guest", Reading: drawReading(t)}
				shop.FailCycle(func(tx *state.Txn) { _, _ = shop.Rules.Report(tx, &report) })
				shop.Cycle(nil)
			},
			"wait": func(t *rapid.T) {
				shop.Advance(rapid.SampledFrom([]time.Duration{time.Second, 2 * time.Minute, 25 * time.Minute}).Draw(t, "time"))
			},
			"": func(t *rapid.T) {
				for d := range rules.Devices(shop.State) {
					if fault := faultOf(shop, d); fault != "" {
						t.Fatalf("%s: %s", fault, shop.State.Entity(event.DevicePrefix+d.ID).Record.JSON)
					}
				}
				checkNothingIsLeftOver(t, shop)
			},
		})
		checkNumbering(t, shop.Events)
	})
}

func trueReading(d *rules.Device) (devices.State, []string) {
	if d.Maintenance != nil {
		return d.Maintenance.State, d.Maintenance.Reasons
	}
	return d.State, d.Reasons
}

// faultOf says what is wrong with a device, if anything is.
func faultOf(shop *rulestest.Shop, d *rules.Device) string {
	const sweepDelay = 5 * time.Second
	now := shop.Conditions.Now.Wall
	reading, reasons := trueReading(d)
	parentState, _ := trueReading(shop.Device("switch"))
	sinceClosing := now.Sub(rulestest.Start)%(24*time.Hour) - time.Hour
	surelyClosed := sinceClosing >= sweepDelay && sinceClosing < time.Hour
	surelyOpen := sinceClosing < 0 || sinceClosing >= time.Hour+sweepDelay
	excusable := reading != devices.Online && !event.Urgent(reasons)
	unreachableChild := d.ID == "printer" && reading == devices.Offline && slices.Contains(reasons, "unreachable")
	switch {
	case (d.Incident == nil) != (reading == devices.Online):
		return "an incident must last exactly while the reading is not online"
	case (d.Maintenance != nil) != (d.State == devices.Maintenance):
		return "the state must show a maintenance"
	case d.Maintenance != nil && d.Maintenance.Until != 0 && now.Sub(clock.Wall(d.Maintenance.Until)) > time.Second:
		return "its maintenance has run out"
	case d.Cause != "" && parentState != devices.Offline:
		return "it blames a parent that is not offline"
	case d.Cause == "" && parentState == devices.Offline && unreachableChild:
		return "it does not blame its offline parent"
	case d.Expected && (surelyOpen || !excusable):
		return "it must not be expected"
	case !d.Expected && surelyClosed && excusable:
		return "it must be expected"
	case d.Since > now.UnixMilli():
		return "it is younger than the present"
	}
	return ""
}

func checkNothingIsLeftOver(t *rapid.T, shop *rulestest.Shop) {
	for name, e := range shop.State.Entities() {
		if room, isNote := strings.CutPrefix(name, event.NotePrefix); isNote && e.Exists() && shop.Device(room) == nil {
			t.Fatalf("the note of %s has outlasted its device", room)
		}
	}
	for _, id := range shop.State.Unconfirmed().IDs {
		if shop.Device(id) == nil {
			t.Fatalf("%s is gone, and still unconfirmed", id)
		}
	}
	counted := shop.State.Count(event.DevicePrefix)
	if listed := len(slices.Collect(rules.Devices(shop.State))); listed != counted {
		t.Fatalf("%d devices are counted as %d", listed, counted)
	}
}

func checkNumbering(t *rapid.T, events []event.Event) {
	versions := map[string]int64{}
	for i, e := range events {
		versions[e.Entity]++
		if e.Seq != int64(i+1) || e.Version != versions[e.Entity] {
			t.Fatalf("event %d of %s has seq %d and version %d", i+1, e.Entity, e.Seq, e.Version)
		}
	}
}
