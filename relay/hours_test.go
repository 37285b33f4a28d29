package relay

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func alwaysClosed(string, time.Time) bool { return true }

func (g *gateway) notice(code string) string {
	for _, notice := range g.Notices() {
		if notice.Code == code {
			return notice.Message
		}
	}
	return ""
}

func TestNoHoursExcuseASecurityOrSafetyReason(t *testing.T) {
	g := start(t, Options{Site: Site{Closed: alwaysClosed}})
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

func TestWithNoTrustedClockTheSiteIsOpen(t *testing.T) {
	for _, slow := range []time.Duration{10 * year, 3 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			setClock()
			g := start(t, Options{Site: Site{Closed: alwaysClosed}})
			g.report("applied", `{"device":"last-night","state":"offline"}`)
			g.Close()
			g.offset.Store(int64(-slow))
			g.restart()
			g.report("applied", `{"device":"a","state":"offline"}`)
			equal(t, "expected", fmt.Sprint(g.is("a", "offline").Expected, g.is("last-night", "offline").Expected), "false false")
			equal(t, "notice", g.notice("clock_unset") != "", true)

			time.Sleep(time.Minute)
			g.offset.Store(0)
			time.Sleep(10 * time.Second)
			d := g.is("a", "offline")
			equal(t, "once the clock is set", fmt.Sprint(d.Expected, g.notice("clock_unset")), "true")
			equal(t, "age", fmt.Sprint(g.Now().UnixMilli()-d.Since, g.Now().UnixMilli()-d.Incident.Since), "70000 70000")
		})
	}
}

func TestSinceIsTheAgeOfWhatIsShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{})
		minutesOld := func(want int64) {
			t.Helper()
			d, _ := g.device("a")
			equal(t, "minutes", (g.Now().UnixMilli()-d.Since)/60_000, want)
			time.Sleep(time.Minute)
		}
		g.report("applied", `{"device":"a","state":"offline","reasons":["unreachable"]}`)
		minutesOld(0)
		g.command("ok", "ana", "1", "maintenance.start", `{"device":"a"}`)
		minutesOld(0)
		g.restart()
		g.command("ok", "ana", "2", "maintenance.end", `{"device":"a"}`)
		minutesOld(2)
		g.report("applied", `{"device":"a","state":"offline","reasons":["paper_out","cover_open"]}`)
		minutesOld(0)
		g.report("applied", `{"device":"a","state":"offline","reasons":["paper_out"]}`)
		minutesOld(1)
		g.command("ok", "ana", "3", "maintenance.start", `{"device":"a"}`)
		g.report("applied", `{"device":"a","state":"offline","reasons":["paper_jam"]}`)
		minutesOld(0)
		g.command("ok", "ana", "4", "maintenance.end", `{"device":"a"}`)
		minutesOld(1)
		equal(t, "the incident's minutes", (g.Now().UnixMilli()-g.is("a", "offline paper_jam").Incident.Since)/60_000, 7)
	})
}

func TestARestartDoesNotMakeASlowClockTrusted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		setClock()
		g := start(t, Options{})
		g.Close()
		g.offset.Store(int64(-72 * time.Hour))
		for _, want := range []bool{true, true, false} {
			g.restart()
			g.settle()
			equal(t, "notice", g.notice("clock_unset") != "", want)
			time.Sleep(13 * time.Hour)
		}
	})
}

func TestAnOutageKeepsItsAgeWhenAPlausibleClockIsCorrected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		setClock()
		g := start(t, Options{})
		g.report("applied", `{"device":"a","state":"offline"}`)
		time.Sleep(20 * time.Second)
		g.offset.Store(int64(10 * time.Hour))
		time.Sleep(10 * time.Second)
		equal(t, "age", g.Now().UnixMilli()-g.is("a", "offline").Since, 30_000)
	})
}
