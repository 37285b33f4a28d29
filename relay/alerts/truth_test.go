package alerts

import (
	"strings"
	"testing"
	"time"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/tokens"
)

func (s *shop) remove(id string) {
	s.observe(change{event.Device{ID: id}, event.Event{Type: event.DeviceRemoved, Entity: event.DevicePrefix + id}}, s.now)
}

func TestARemovalIsNoRecovery(t *testing.T) {
	s := newShop(people())
	s.set("a", devices.Offline)
	s.set("b", devices.Offline)
	s.wait(90 * time.Second)
	s.remove("a")
	s.remove("b")
	later := s.now.Add(time.Minute)
	expectLines(t, []string{compose("shop", "", s.due(later), later).title}, "shop: 2 removed")
	s.wait(90 * time.Second)
	s.set("a", devices.Unknown)
	s.set("a", devices.Offline)
	s.expect(t, "1m0s a is offline.\nb is offline.", "2m30s a was removed, and is no longer watched.\nb was removed, and is no longer watched.", "4m0s a is offline.")
}

func TestABrokenDeviceThatIsTakenOutAndPutBackNeverRecovered(t *testing.T) {
	s := newShop(people())
	for range 8 {
		s.set("a", devices.Unknown)
		s.set("a", devices.Offline)
		s.wait(70 * time.Second)
		s.remove("a")
		s.wait(10 * time.Second)
	}
	s.set("a", devices.Offline)
	s.expect(t, "1m0s a is offline.")
}

func TestNoOtherStateIsARecovery(t *testing.T) {
	for _, next := range []event.Device{
		{State: devices.Maintenance, Maintenance: &event.Maintenance{State: devices.Online}},
		{State: devices.Unknown, Reasons: []string{"gateway_error"}}, {State: devices.Unknown}, {State: devices.Degraded, Expected: true},
	} {
		s := newShop(Channel{Hold: time.Minute, States: []devices.State{devices.Offline}})
		s.set("a", devices.Offline)
		s.wait(time.Hour)
		next.ID = "a"
		s.put(next)
		s.expect(t, "1m0s a is offline.")
	}
}

func TestTroubleThatWorsensIsNoFlapping(t *testing.T) {
	s := newShop(people())
	s.set("a", devices.Degraded, "paper_low")
	s.wait(2 * time.Minute)
	s.set("a", devices.Offline, "paper_out")
	s.expect(t, "1m0s a needs attention: paper low.", "3m0s a is offline: out of paper.")
}

func TestAReasonThatAsksForAnotherActionIsToldOnce(t *testing.T) {
	s := newShop(people())
	for range 10 {
		s.set("a", devices.Offline, "paper_out")
		s.wait(2 * time.Minute)
		s.set("a", devices.Offline, "unreachable")
		s.wait(2 * time.Minute)
	}
	s.set("a", devices.Offline, "silent")
	s.wait(10 * time.Minute)
	s.set("a", devices.Offline, "paper_jam")
	s.wait(30 * time.Second)
	s.set("a", devices.Offline, "paper_out")
	s.expect(t, "1m0s a is offline: out of paper.", "3m0s a is offline: not answering.", "51m30s a is offline: out of paper.")
}

func TestUrgentReasonsAreToldWhateverComesWithThem(t *testing.T) {
	tamper := []string{"tamper_suspected"}
	for want, d := range map[string]event.Device{
		"a needs attention: tamper suspected.":   {State: devices.Online, Reasons: tamper},
		"a is offline: tamper suspected.":        {State: devices.Offline, Reasons: tamper, Expected: true, Cause: "switch"},
		"a cannot be checked: tamper suspected.": {State: devices.Unknown, Reasons: tamper},
		"a needs attention: tamper suspected. ana: cleaning.": {
			State: devices.Maintenance, Maintenance: &event.Maintenance{By: "ana", Reason: "cleaning", State: devices.Degraded, Reasons: tamper},
		},
	} {
		s := newShop(people())
		s.put(event.Device{ID: "switch", State: devices.Maintenance, Maintenance: &event.Maintenance{}})
		d.ID = "a"
		s.put(d)
		s.expect(t, "0s "+want)
	}
}

func TestTamperingIsToldThoughTheDeviceIsThenUnplugged(t *testing.T) {
	s := newShop(people())
	s.set("a", devices.Degraded, "battery_low")
	s.wait(70 * time.Second)
	s.set("a", devices.Degraded, "tamper_suspected")
	s.wait(5 * time.Second)
	s.put(event.Device{ID: "a", State: devices.Offline, Reasons: []string{"silent"}, Expected: true})
	s.expect(t, "1m0s a needs attention: battery low.", "2m0s a reported: tamper suspected. Now offline: not reporting.")
}

func TestAnUrgentReasonThatFlapsIsNoFlood(t *testing.T) {
	s := newShop(people())
	for range 60 {
		s.set("a", devices.Degraded, "tamper_suspected")
		s.wait(20 * time.Second)
		s.set("a", devices.Online)
		s.wait(20 * time.Second)
	}
	s.wait(time.Hour)
	if len(s.said) != 3 || !strings.HasSuffix(s.said[2], "a is back online.") {
		t.Errorf("%q", s.said)
	}
}

func TestAnOutageKeepsItsAgeThroughANewReason(t *testing.T) {
	channel := people()
	channel.Hold = 6 * time.Minute
	s := newShop(channel)
	s.put(event.Device{ID: "a", State: devices.Offline, Reasons: []string{"paper_out"}, Since: s.now.UnixMilli()})
	s.wait(3 * time.Minute)
	s.put(event.Device{ID: "a", State: devices.Offline, Reasons: []string{"cover_open", "paper_out"}, Since: s.now.UnixMilli()})
	s.expect(t, "6m0s a is offline: cover open, out of paper. For 6 min.")
}

func TestASiteThatIsShutIsNoAlertUntilItShouldOpen(t *testing.T) {
	s := newShop(people())
	for _, expected := range []bool{true, false} {
		s.observe(change{
			event.Device{ID: "quay", State: devices.Offline, Reasons: []string{reasonSiteUnreachable}, Expected: expected},
			event.Event{Type: siteStatus, Entity: "site/quay"},
		}, s.now)
		s.wait(time.Hour)
	}
	s.expect(t, "1h1m0s Site quay is offline: site unreachable.")
}

func TestAHubsBacklogIsToldAsThePast(t *testing.T) {
	s := newShop(people())
	mirror := func(id string, state devices.State, ago time.Duration) {
		at := s.now.Add(-ago).UnixMilli()
		s.observe(change{
			event.Device{ID: "quay:" + id, Site: "quay", State: state, Since: at},
			event.Event{Type: event.DeviceStatus, Entity: "device/quay:" + id, At: at},
		}, s.now)
	}
	for hours := 6 * time.Hour; hours > 0; hours -= time.Hour {
		mirror("rolls", devices.Offline, hours)
		mirror("rolls", devices.Online, hours-20*time.Second)
	}
	mirror("mended", devices.Offline, 3*time.Hour)
	mirror("mended", devices.Online, 2*time.Hour)
	mirror("broken", devices.Offline, time.Hour)
	s.wait(2 * time.Minute)
	mirror("rolls", devices.Offline, 0)
	s.wait(20 * time.Second)
	mirror("rolls", devices.Online, 0)
	s.expect(t, "1m0s quay:broken is offline. For 1 h 1 min.\nquay:mended works again, after being offline. That was 2 h 1 min ago.")
}

func monitored() relay.Options {
	return relay.Options{Site: relay.Site{Devices: []relay.Device{{ID: "a", Silence: 24 * time.Hour}}}}
}

func TestS17NoRecoveryIsToldFromStoredState(t *testing.T) {
	withGateway(t, monitored(), phone(), func(g *gateway) {
		g.report("a", devices.Offline)
		g.expect("a is offline.")
		g.report("a", devices.Online)
		g.restart()
		g.expect("a is offline.")
		g.report("a", devices.Online)
		g.expect("a is offline.", "a is back online.")
	})
}

func TestS17AWebhookGetsNoAllClearFromStoredState(t *testing.T) {
	withGateway(t, monitored(), hooked(), func(g *gateway) {
		g.report("a", devices.Online)
		command := relay.Command{ID: "1", Name: "maintenance.start", Args: []byte(`{"device":"a","duration_ms":300000}`), Actor: "ana", Role: tokens.Operator}
		if _, err := g.relay.Command(g.Context(), command); err != nil {
			g.Fatal(err)
		}
		g.expect("a online>maintenance")
		g.restart()
		g.expect("a online>maintenance")
		g.restart()
		g.report("a", devices.Online)
		g.expect("a online>maintenance", "a maintenance>online")
	})
}

func TestReasonsAreRememberedAcrossARestart(t *testing.T) {
	withGateway(t, relay.Options{}, phone(), func(g *gateway) {
		g.send(relay.Report{Device: "a", State: devices.Offline, Reasons: []string{"paper_out"}})
		g.send(relay.Report{Device: "b", State: devices.Offline, Reasons: []string{"tamper_suspected"}})
		const first = "b is offline: tamper suspected.\na is offline: out of paper."
		g.expect(first)
		g.send(relay.Report{Device: "a", State: devices.Offline, Reasons: []string{"unreachable"}})
		g.restart()
		g.expect(first, "a is offline: not answering.")
	})
}

func TestCheckpointsWithNoReasonsStillLoad(t *testing.T) {
	options := phone()
	options.Webhooks = hooked().Webhooks
	withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
		g.send(relay.Report{Device: "a", State: devices.Offline, Reasons: []string{"paper_out"}})
		for key, value := range map[string]string{
			"alert/ops":               `{"device/a":{"state":"offline","name":"a"}}`,
			options.Webhooks[0].key(): `{"seq":1,"told":{"device/a":"offline"}}`,
		} {
			if err := g.relay.SaveCheckpoint(g.Context(), key, []byte(value)); err != nil {
				g.Fatal(err)
			}
		}
		options.Site = "shop"
		g.alerter.Apply(options)
		g.send(relay.Report{Device: "a", State: devices.Offline, Reasons: []string{"paper_out"}, Detail: "No roll"})
		g.expect()
		g.send(relay.Report{Device: "a", State: devices.Offline, Reasons: []string{"unreachable"}})
		g.expect("a offline>offline", "a is offline: not answering.")
	})
}

func TestWebhookHearsOfAnotherActionOnce(t *testing.T) {
	withGateway(t, relay.Options{}, hooked(), func(g *gateway) {
		report := func(id string, state devices.State, reasons ...string) {
			g.send(relay.Report{Device: id, State: state, Reasons: reasons})
		}
		for range 20 {
			report("a", devices.Offline, "paper_out")
			report("a", devices.Offline, "paper_out", "cover_open")
			report("a", devices.Offline, "unreachable")
			time.Sleep(time.Minute)
		}
		report("b", devices.Online, "tamper_suspected")
		report("b", devices.Online, "tamper_suspected", "battery_low")
		g.expect("a unknown>offline", "a offline>offline", "b unknown>online")
		g.restart()
		time.Sleep(time.Hour)
		report("a", devices.Offline, "paper_out")
		g.expect("a unknown>offline", "a offline>offline", "b unknown>online", "a offline>offline")
	})
}
