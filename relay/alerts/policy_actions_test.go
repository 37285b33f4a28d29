package alerts

import (
	"strings"
	"testing"
	"time"

	"siterelay/devices"
	"siterelay/relay/event"
)

func TestAReasonThatAsksForAnotherActionIsToldOnce(t *testing.T) {
	s := newShop(defaultChannel())
	for range 10 {
		s.set("a", devices.Offline, "paper_out")
		s.advance(2 * time.Minute)
		s.set("a", devices.Offline, "unreachable")
		s.advance(2 * time.Minute)
	}
	s.set("a", devices.Offline, "silent")
	s.advance(10 * time.Minute)
	s.set("a", devices.Offline, "paper_jam")
	s.advance(30 * time.Second)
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
		s := newShop(defaultChannel())
		s.observeDevice(event.Device{ID: "switch", State: devices.Maintenance, Maintenance: &event.Maintenance{}})
		d.ID = "a"
		s.observeDevice(d)
		s.expect(t, "0s "+want)
	}
}

func TestTamperingIsToldThoughTheDeviceIsThenUnplugged(t *testing.T) {
	s := newShop(defaultChannel())
	s.set("a", devices.Degraded, "battery_low")
	s.advance(70 * time.Second)
	s.set("a", devices.Degraded, "tamper_suspected")
	s.advance(5 * time.Second)
	s.observeDevice(event.Device{ID: "a", State: devices.Offline, Reasons: []string{"silent"}, Expected: true})
	s.expect(t, "1m0s a needs attention: battery low.", "2m0s a reported: tamper suspected. Now offline: not reporting.")
}

func TestAnUrgentReasonThatFlapsIsNoFlood(t *testing.T) {
	s := newShop(defaultChannel())
	for range 60 {
		s.set("a", devices.Degraded, "tamper_suspected")
		s.advance(20 * time.Second)
		s.set("a", devices.Online)
		s.advance(20 * time.Second)
	}
	s.advance(time.Hour)
	if len(s.sent) != 3 || !strings.HasSuffix(s.sent[2], "a is back online.") {
		t.Errorf("%q", s.sent)
	}
}

func TestAnOutageKeepsItsAgeThroughANewReason(t *testing.T) {
	channel := defaultChannel()
	channel.Hold = 6 * time.Minute
	s := newShop(channel)
	s.observeDevice(event.Device{ID: "a", State: devices.Offline, Reasons: []string{"paper_out"}, Since: s.now.UnixMilli()})
	s.advance(3 * time.Minute)
	s.observeDevice(event.Device{ID: "a", State: devices.Offline, Reasons: []string{"cover_open", "paper_out"}, Since: s.now.UnixMilli()})
	s.expect(t, "6m0s a is offline: cover open, out of paper. For 6 min.")
}
