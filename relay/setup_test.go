package relay

import (
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/setup"
)

func TestConfiguredDeviceComesAndGoes(t *testing.T) {
	site := setup.Shop{Devices: []setup.Device{{ID: "p", Name: "P", Kind: devices.Printer, Polled: true}}}
	g := start(t, Options{Setup: site})
	g.stateIs("p", "unknown")
	g.observe("p", devices.Online)
	g.report("applied", `{"device":"guest","state":"online"}`)
	equal(t, "configured", fmt.Sprint(g.Configured("p"), g.Configured("guest"), g.Configured("none")), "true false false")
	g.restart()
	g.stateIs("p", "online")
	equal(t, "a restart makes no event", g.Head().Seq, 3)

	g.options.Setup = setup.Shop{}
	g.restart()
	g.observe("p", devices.Offline)
	_, last := g.device("p")
	equal(t, "type", last.Type, event.DeviceRemoved)
	equal(t, "snapshot", len(g.Snapshot().Events), 1)

	g.restart()
	errorIs(t, "configure", g.Configure(t.Context(), site), nil)
	d, last := g.device("p")
	equal(t, "on its return", fmt.Sprint(d.State, last.Version), "unknown4")
}

func TestD8DeviceThatIsNoLongerPolledIsUnknown(t *testing.T) {
	g := start(t, Options{Setup: setup.Shop{Devices: []setup.Device{{ID: "p", Polled: true, Name: "P", Group: "G"}}}})
	g.observe("p", devices.Online)
	g.options.Setup = setup.Shop{Devices: []setup.Device{{ID: "p"}}}
	g.restart()
	d := g.stateIs("p", "unknown")
	equal(t, "what the config no longer gives", d.Name+d.Group, "")
	g.report("applied", `{"device":"p","state":"online","name":"Own"}`)
	g.restart()
	equal(t, "what a report gave", g.stateIs("p", "online").Name, "Own")
}

func TestIdleGatewayWritesOnlyItsMark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{Setup: setup.Shop{Devices: []setup.Device{{ID: "p", Polled: true}}}})
		g.observe("p", devices.Degraded, "paper_low")
		g.report("applied", `{"device":"a","state":"online"}`)
		written := func() string {
			wal, err := os.ReadFile(g.path() + "-wal")
			errorIs(t, "read WAL", err, nil)
			return string(wal)
		}
		before := written()
		for range 9 {
			advance(time.Minute)
			g.observe("p", devices.Degraded, "paper_low")
			g.report("unchanged", `{"device":"a","state":"online"}`)
		}
		equal(t, "untouched", written() == before, true)
		advance(2 * time.Minute)
		equal(t, "untouched after the mark is due", written() == before, false)
	})
}

func TestADeviceThatStopsReportingTurnsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{Setup: setup.Shop{Devices: []setup.Device{{ID: "a", Silence: 90 * time.Second}, {ID: "never", Silence: time.Minute}}}})
		g.report("applied", `{"device":"a","state":"online","id":"1","version":2}`)
		g.report("applied", `{"device":"till","state":"online","silence_ms":200000}`)
		advance(80 * time.Second)
		g.stateIs("never", "offline silent")
		g.report("unchanged", `{"device":"a","state":"online"}`)
		advance(89 * time.Second)
		g.report("duplicate stale", `[{"device":"a","state":"online","id":"1"},{"device":"a","state":"online","version":1}]`)
		g.stateIs("a", "online")
		advance(1100 * time.Millisecond)
		g.stateIs("a", "offline silent")
		g.restart()
		advance(199 * time.Second)
		g.stateIs("till", "online")
		advance(2 * time.Second)
		g.stateIs("till", "offline silent")
	})
}

func TestOutageNamesItsParent(t *testing.T) {
	g := start(t, Options{Setup: setup.Shop{Devices: []setup.Device{{ID: "p", Polled: true, DependsOn: "switch"}, {ID: "switch", Polled: true}}}})
	g.observe("p", devices.Offline, "unreachable")
	equal(t, "cause", g.stateIs("p", "offline unreachable").Cause, "")
	g.observe("switch", devices.Offline, "unreachable")
	equal(t, "cause", g.stateIs("p", "offline unreachable").Cause, "switch")
	g.observe("p", devices.Offline, "paper_out")
	equal(t, "cause of its own fault", g.stateIs("p", "offline paper_out").Cause, "")
	g.observe("p", devices.Offline, "unreachable")
	g.observe("switch", devices.Online)
	equal(t, "cause after the parent is back", g.stateIs("p", "offline unreachable").Cause, "")
}
