package relay

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/relay/setup"
)

const year = 365 * 24 * time.Hour

func TestS5ClockStepsReorderAndTrimNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		advanceToTrustedDate()
		g := start(t, Options{KeepFor: time.Hour, Setup: setup.Shop{Devices: []setup.Device{{ID: "a", Silence: time.Minute}}}})
		g.report("applied", `{"device":"a","state":"online","id":"1","at":1}`)
		for _, offset := range []time.Duration{56 * year, -30 * year, 0} {
			g.setClockOffset(offset)
			advance(5 * time.Second)
			g.addEvents(1)
			_, last := g.device("busy")
			equal(t, "at", last.At, g.Now().UnixMilli())
			g.report("duplicate", `{"device":"a","state":"offline","id":"1"}`)
			g.stateIs("a", "online")
			g.restart()
		}
		equal(t, "events, with one that keeps the age of a through the first step", len(g.events()), 6)
		var watched int64
		for _, span := range g.WatchedTime().Spans {
			watched += span.To - span.From
		}
		if watched < 4000 || watched > 6000 { // A step is noticed within a second.
			t.Fatalf("watched for %d ms of the 5 s in which the clock was right", watched)
		}
	})
}

func TestS15ReplayByTimeMissesNothingAfterTheBookmark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{KeepEvents: 10})
		since := func(at, want int64, wantErr error) {
			t.Helper()
			seq, err := g.SeqBefore(at)
			errorIs(t, "since", err, wantErr)
			if err == nil {
				equal(t, "position", seq, want)
			}
		}
		since(0, 0, nil)
		g.addEvents(3)
		advance(time.Minute)
		exact := g.Now().UnixMilli()
		g.addEvents(2)
		advance(time.Minute + 300*time.Millisecond)
		bookmark := g.Now().UnixMilli()
		g.setClockOffset(-year)
		g.addEvents(2)
		since(exact, 3, nil)
		since(exact+1, 5, nil)
		since(bookmark, 5, nil)
		since(bookmark+time.Hour.Milliseconds(), 7, nil)
		g.addEvents(6)
		for range 2 {
			since(exact, 3, nil)
			since(exact-time.Minute.Milliseconds(), 0, ErrTrimmed)
			g.restart()
		}
	})
}

func TestS5MomentOfAWrongClockSpoilsNoLaterReplay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{KeepEvents: 5})
		for _, offset := range []time.Duration{5 * year, 0} {
			g.setClockOffset(offset)
			advance(2 * time.Second)
		}
		g.addEvents(10)
		advance(time.Second)
		g.addEvents(1)
		g.restart()
		seq, err := g.SeqBefore(g.Now().UnixMilli())
		equal(t, "position", fmt.Sprint(seq, err), "10 <nil>")
	})
}

func TestWithNoTrustedClockTheSiteIsOpen(t *testing.T) {
	for _, slow := range []time.Duration{10 * year, 3 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			advanceToTrustedDate()
			g := start(t, Options{Setup: setup.Shop{Hours: closedWhen(always)}})
			g.report("applied", `{"device":"last-night","state":"offline"}`)
			g.Close()
			g.setClockOffset(-slow)
			g.restart()
			g.report("applied", `{"device":"a","state":"offline"}`)
			equal(t, "expected", fmt.Sprint(g.stateIs("a", "offline").Expected, g.stateIs("last-night", "offline").Expected), "false false")
			equal(t, "notice", g.notice("clock_unset") != "", true)

			advance(time.Minute)
			g.setClockOffset(0)
			advance(10 * time.Second)
			d := g.stateIs("a", "offline")
			equal(t, "once the clock is set", fmt.Sprint(d.Expected, g.notice("clock_unset")), "true")
			equal(t, "age", fmt.Sprint(g.Now().UnixMilli()-d.Since, g.Now().UnixMilli()-d.Incident.Since), "70000 70000")
		})
	}
}

func TestARestartDoesNotMakeASlowClockTrusted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		advanceToTrustedDate()
		g := start(t, Options{})
		g.Close()
		g.setClockOffset(-72 * time.Hour)
		for _, want := range []bool{true, true, false} {
			g.restart()
			g.flush()
			equal(t, "notice", g.notice("clock_unset") != "", want)
			g.freeze(13 * time.Hour) // It counts as running time, and spares the test a tick for each second.
		}
	})
}

func TestAnOutageKeepsItsAgeWhenAPlausibleClockIsCorrected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		advanceToTrustedDate()
		g := start(t, Options{})
		g.report("applied", `{"device":"a","state":"offline"}`)
		advance(20 * time.Second)
		g.setClockOffset(10 * time.Hour)
		advance(10 * time.Second)
		equal(t, "age", g.Now().UnixMilli()-g.stateIs("a", "offline").Since, 30_000)
	})
}
