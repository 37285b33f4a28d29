package relay

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"siterelay/devices"
	"siterelay/relay/event"
)

func (g *gateway) observe(id string, state devices.State, reasons ...string) {
	g.t.Helper()
	g.Observe(id, devices.Reading{State: state, Reasons: reasons})
	g.settle()
}

func TestConfiguredDeviceComesAndGoes(t *testing.T) {
	site := Site{Devices: []Device{{ID: "p", Name: "P", Kind: devices.Printer, Polled: true}}}
	g := start(t, Options{Site: site})
	g.is("p", "unknown")
	g.observe("p", devices.Online)
	g.report("applied", `{"device":"guest","state":"online"}`)
	g.restart()
	g.is("p", "online")
	equal(t, "a restart makes no event", g.Head().Seq, 3)

	g.options.Site = Site{}
	g.restart()
	g.observe("p", devices.Offline)
	_, last := g.device("p")
	equal(t, "type", last.Type, event.DeviceRemoved)
	equal(t, "snapshot", len(g.Snapshot().Events), 1)

	g.restart()
	fails(t, "configure", g.Configure(t.Context(), site), nil)
	d, last := g.device("p")
	equal(t, "on its return", fmt.Sprint(d.State, last.Version), "unknown4")
}

func TestD8DeviceThatIsNoLongerPolledIsUnknown(t *testing.T) {
	g := start(t, Options{Site: Site{Devices: []Device{{ID: "p", Polled: true, Name: "P", Group: "G"}}}})
	g.observe("p", devices.Online)
	g.options.Site = Site{Devices: []Device{{ID: "p"}}}
	g.restart()
	d := g.is("p", "unknown")
	equal(t, "what the config no longer gives", d.Name+d.Group, "")
	g.report("applied", `{"device":"p","state":"online","name":"Own"}`)
	g.restart()
	equal(t, "what a report gave", g.is("p", "online").Name, "Own")
}

func TestIdleGatewayWritesOnlyItsMark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{Site: Site{Devices: []Device{{ID: "p", Polled: true}}}})
		g.observe("p", devices.Degraded, "paper_low")
		g.report("applied", `{"device":"a","state":"online"}`)
		written := func() string {
			wal, err := os.ReadFile(g.path() + "-wal")
			fails(t, "read WAL", err, nil)
			return string(wal)
		}
		before := written()
		for range 9 {
			time.Sleep(time.Minute)
			g.observe("p", devices.Degraded, "paper_low")
			g.report("unchanged", `{"device":"a","state":"online"}`)
		}
		equal(t, "untouched", written() == before, true)
		time.Sleep(2 * time.Minute)
		equal(t, "untouched after the mark is due", written() == before, false)
	})
}

func TestSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{Site: Site{Devices: []Device{{ID: "a", Silence: 90 * time.Second}, {ID: "never", Silence: time.Minute}}}})
		g.report("applied", `{"device":"a","state":"online","id":"1","version":2}`)
		g.report("applied", `{"device":"till","state":"online","silence_ms":200000}`)
		time.Sleep(80 * time.Second)
		g.is("never", "offline silent")
		g.report("unchanged", `{"device":"a","state":"online"}`)
		time.Sleep(89 * time.Second)
		g.report("duplicate stale", `[{"device":"a","state":"online","id":"1"},{"device":"a","state":"online","version":1}]`)
		g.is("a", "online")
		time.Sleep(1100 * time.Millisecond)
		g.is("a", "offline silent")
		g.restart()
		time.Sleep(199 * time.Second)
		g.is("till", "online")
		time.Sleep(2 * time.Second)
		g.is("till", "offline silent")
	})
}

func TestOutageNamesItsParent(t *testing.T) {
	g := start(t, Options{Site: Site{Devices: []Device{{ID: "p", Polled: true, DependsOn: "switch"}, {ID: "switch", Polled: true}}}})
	g.observe("p", devices.Offline, "unreachable")
	equal(t, "cause", g.is("p", "offline unreachable").Cause, "")
	g.observe("switch", devices.Offline, "unreachable")
	equal(t, "cause", g.is("p", "offline unreachable").Cause, "switch")
	g.observe("p", devices.Offline, "paper_out")
	equal(t, "cause of its own fault", g.is("p", "offline paper_out").Cause, "")
	g.observe("p", devices.Offline, "unreachable")
	g.observe("switch", devices.Online)
	equal(t, "cause after the parent is back", g.is("p", "offline unreachable").Cause, "")
}

func TestOutageOutsideOpeningHoursIsExpected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		setClock()
		closed := func(group string, at time.Time) bool { return group == "stall" && at.UTC().Hour() == 1 }
		g := start(t, Options{Site: Site{Closed: closed, Devices: []Device{{ID: "a", Group: "stall"}, {ID: "b", Group: "stall"}, {ID: "c"}}}})
		g.report("applied applied", `[{"device":"a","state":"offline"},{"device":"b","state":"online"}]`)
		time.Sleep(time.Hour + 10*time.Second)
		equal(t, "while closed", fmt.Sprint(g.is("a", "offline").Expected, g.is("b", "online").Expected, g.is("c", "unknown").Expected), "true false false")
		time.Sleep(time.Hour)
		equal(t, "at opening", g.is("a", "offline").Expected, false)
	})
}

func TestGatewaySwitchedOnWithTheShopAwaitsItsFirstReadings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		setClock()
		closed := func(_ string, at time.Time) bool { return at.UTC().Hour() == 0 }
		g := start(t, Options{Site: Site{Closed: closed, Devices: []Device{{ID: "a"}}}})
		g.report("applied", `{"device":"a","state":"offline"}`)
		g.Close()
		time.Sleep(2 * time.Hour)
		g.restart()
		time.Sleep(20 * time.Second)
		equal(t, "just after the start", g.is("a", "offline").Expected, true)
		time.Sleep(20 * time.Second)
		equal(t, "when it has not come back", g.is("a", "offline").Expected, false)
	})
}

func TestAnyReadingIsCutToFit(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(string(rapid.SliceOfN(rapid.Byte(), 0, 8).Draw(t, "unit")), rapid.IntRange(0, 3000).Draw(t, "times"))
	})
	rapid.Check(t, func(t *rapid.T) {
		reading := fit(devices.Reading{
			State: devices.Degraded, Detail: text.Draw(t, "detail"), Reasons: rapid.SliceOf(rapid.StringMatching(`[a-z ]{1,50}`)).Draw(t, "reasons"),
			Info: rapid.MapOf(text, text).Draw(t, "info"), Levels: rapid.MapOf(text, rapid.Int()).Draw(t, "levels"),
		})
		report := Report{Device: "a", State: reading.State, Reasons: reading.Reasons, Levels: map[string]*float64{}}
		for key, level := range reading.Levels {
			report.Levels[key] = new(float64(level))
		}
		if _, err := report.reading(); err != nil || len(encode(reading)) > maxReading {
			t.Fatalf("%d bytes, %v", len(encode(reading)), err)
		}
	})
}
