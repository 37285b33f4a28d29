package relay

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/relay/setup"
)

func TestNoHoursExcuseASecurityOrSafetyReason(t *testing.T) {
	g := start(t, Options{Setup: setup.Shop{Hours: closedWhen(always)}})
	for _, c := range []struct {
		reasons  string
		expected bool
	}{
		{`"unreachable"`, true}, {`"tamper_suspected"`, false}, {`"firewall_blocked"`, true}, {`"paper_low","security_fault"`, false},
		{`"overheat"`, false}, {`"smoke_detected"`, false},
	} {
		g.report("applied", `{"device":"a","state":"degraded","reasons":[%s]}`, c.reasons)
		d, _ := g.device("a")
		equal(t, c.reasons, d.Expected, c.expected)
	}
}

func TestOutageOutsideOpeningHoursIsExpected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		advanceToTrustedDate()
		closed := func(group string, at time.Time) bool { return group == "stall" && at.UTC().Hour() == 1 }
		g := start(t, Options{Setup: setup.Shop{Hours: closedWhen(closed), Devices: []setup.Device{{ID: "a", Group: "stall"}, {ID: "b", Group: "stall"}, {ID: "c"}}}})
		g.report("applied applied", `[{"device":"a","state":"offline"},{"device":"b","state":"online"}]`)
		advance(time.Hour + 10*time.Second)
		equal(t, "while closed", fmt.Sprint(g.stateIs("a", "offline").Expected, g.stateIs("b", "online").Expected, g.stateIs("c", "unknown").Expected), "true false false")
		advance(time.Hour)
		equal(t, "at opening", g.stateIs("a", "offline").Expected, false)
	})
}

func TestGatewaySwitchedOnWithTheShopAwaitsItsFirstReadings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		advanceToTrustedDate()
		closed := func(_ string, at time.Time) bool { return at.UTC().Hour() == 0 }
		g := start(t, Options{Setup: setup.Shop{Hours: closedWhen(closed), Devices: []setup.Device{{ID: "a"}}}})
		g.report("applied", `{"device":"a","state":"offline"}`)
		g.Close()
		advance(2 * time.Hour)
		g.restart()
		advance(20 * time.Second)
		equal(t, "just after the start", g.stateIs("a", "offline").Expected, true)
		advance(20 * time.Second)
		equal(t, "when it has not come back", g.stateIs("a", "offline").Expected, false)
	})
}
