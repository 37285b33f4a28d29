package main

import (
	"strings"
	"testing"

	"siterelay/relay/event"
	"siterelay/rtc/wire"
)

func closedSite() event.Event {
	return event.Event{Type: event.SiteStatus, Entity: "site/shop", Data: []byte(`{"id":"shop","state":"offline","since":1000,` +
		`"reasons":["site_unreachable"],"expected":true,"notices":[{"code":"clock_unset","message":"The clock is \u001bnot set."}]}`)}
}

func statusOutput(t *testing.T, status siteStatus) string {
	var out strings.Builder
	status.extractStates()
	if err := status.print(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestS17StatusCountsNoUnconfirmedDeviceAsFine(t *testing.T) {
	status := siteStatus{Time: 61_000, Unconfirmed: []string{"b", "c"}, Events: []event.Event{
		watchedEvent(event.Device{ID: "a", State: "online", Since: 1000}),
		watchedEvent(event.Device{ID: "b", State: "online", Since: 1000}),
		watchedEvent(event.Device{ID: "c", State: "offline", Since: 1000, Reasons: []string{"paper_out"}}),
	}}
	const want = `DEVICE  STATE        FOR  KIND  GROUP  NAME  REASONS
c       unconfirmed  -                       was offline: paper_out
b       unconfirmed  -                       was online
a       online       60s

2 unconfirmed, 1 online
`
	if got := statusOutput(t, status); !strings.HasPrefix(got, want) {
		t.Errorf("got:\n%s", got)
	}
	status.Notices = []wire.Notice{{Message: "the disk is full", Stale: true}}
	if got := statusOutput(t, status); !strings.Contains(got, "\n3 unconfirmed\n") {
		t.Errorf("while the gateway cannot store, got:\n%s", got)
	}
}

func TestStatusShowsASitesNoticesAndClosingTime(t *testing.T) {
	const want = "site shop: offline for 60s, site_unreachable, outside opening hours\nsite shop warns: The clock is  not set.\n"
	if got := statusOutput(t, siteStatus{Time: 61_000, Events: []event.Event{closedSite()}}); !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestStatusPutsAnUrgentReasonFirstAndMaintenanceDoesNotHideIt(t *testing.T) {
	status := siteStatus{Time: 61_000, Events: []event.Event{
		watchedEvent(event.Device{ID: "a", State: "offline", Since: 1000}),
		watchedEvent(event.Device{ID: "b", State: "online", Since: 1000, Reasons: []string{"tamper_suspected"}}),
		watchedEvent(smokingInMaintenance()),
	}}
	const want = `DEVICE  STATE        FOR  KIND  GROUP  NAME  REASONS
c       maintenance  60s                     smoke_detected, by ana
b       online       60s                     tamper_suspected
a       offline      60s
`
	if got := statusOutput(t, status); !strings.HasPrefix(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

func smokingInMaintenance() event.Device {
	return event.Device{ID: "c", State: "maintenance", Since: 1000, Maintenance: &event.Maintenance{By: "ana", Reasons: []string{"smoke_detected"}}}
}
