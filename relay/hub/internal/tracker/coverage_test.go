package tracker

import (
	"strings"
	"testing"
	"time"

	"siterelay/relay/coverage"
	"siterelay/relay/internal/backhaul"
)

func (f *fixture) deliverCoverage(g *gateway, record coverage.Record) {
	sent := &backhaul.Coverage{Record: record, Run: 1, RunFrom: f.wallTime(0)}
	f.deliver(backhaul.Entry{Type: backhaul.EntryCoverage, Cursor: g.head(), Coverage: sent})
}

func TestASiteThatIsOffAfterClosingIsExpectedUntilItOpens(t *testing.T) {
	f, g := onlineShop(t, 10)
	night := coverage.Spans{{From: f.wallTime(0), To: f.wallTime(8 * time.Hour)}}
	f.deliverCoverage(g, coverage.Record{Hours: coverage.Hours{"": night, "unused": nil}})
	f.moveWallClock(time.Minute)
	expectOffline := func(expected bool) {
		t.Helper()
		f.listen(silence)
		f.expect("offline[site_unreachable] map[a:unknown]")
		if site, device := f.site().status.Expected, f.device("a").Expected; site != expected || device != expected {
			t.Errorf("expected is %t for the site and %t for its device", site, device)
		}
	}
	expectOffline(true)
	f.restartHub()
	expectOffline(true)
	f.moveWallClock(8 * time.Hour)
	expectOffline(false)
}

func TestASitesCoverageNamesTheZoneThatItLastSent(t *testing.T) {
	f, g := onlineShop(t, 10)
	for _, c := range []struct{ sent, want string }{
		{"Asia/Tokyo", "Asia/Tokyo"},
		{strings.Repeat("x", 1000), strings.Repeat("x", maxName)},
		{"", ""},
	} {
		f.deliverCoverage(g, coverage.Record{Zone: c.sent})
		if got := Coverage(f.store, "shop", StoredFreshness(f.store, "shop")).Zone; got != c.want {
			t.Errorf("the zone is %q, want %q", got, c.want)
		}
	}
}
