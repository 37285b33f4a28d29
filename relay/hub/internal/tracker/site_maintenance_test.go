package tracker

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"siterelay/relay/internal/backhaul"
)

// deliverMaintenance sends the site's next event: "a" is in the site's maintenance until a time on the site's clock.
func (f *fixture) deliverMaintenance(g *gateway, siteTime int64, length time.Duration) {
	entry := backhaul.Entry{Type: backhaul.EntryEvents, Cursor: g.head()}
	g.set("a", "maintenance")
	entry.Events = []json.RawMessage{fmt.Appendf(nil, `{"seq":%d,"at":%d,"type":"device.status","entity":"device/a",
		"data":{"id":"a","kind":"other","state":"maintenance","site_maintenance":{"by":"ana","until":%d}}}`,
		len(g.log), siteTime, siteTime+length.Milliseconds())}
	f.deliver(entry)
}

func (f *fixture) expectOffline(expected bool) {
	f.t.Helper()
	if status := f.site().status; status.State != "offline" || status.Expected != expected || (status.SiteMaintenance != nil) != expected {
		f.t.Fatalf("the site is %+v, want it offline with expected %t", status, expected)
	}
	if shown := f.device("a").SiteMaintenance; (shown != nil) != expected {
		f.t.Fatalf("its device shows the site's maintenance as %+v", shown)
	}
}

func TestASiteThatIsOffDuringItsMaintenanceIsExpectedUntilThatEndsByTheHubsClock(t *testing.T) {
	const wrongBy = -3 * time.Hour
	f, g := onlineShop(t, 10)
	beat := g.beat()
	beat.Time = f.wallTime(wrongBy)
	f.beat(beat)
	f.deliverMaintenance(g, f.wallTime(wrongBy), time.Hour)
	if shift := f.device("a").ClockShift; shift != -wrongBy.Milliseconds() {
		t.Fatalf("the device's times were moved by %d", shift)
	}
	f.listen(silence)
	f.expectOffline(true)

	f.restartHub()
	f.moveWallClock(time.Hour - time.Second)
	f.listen(time.Second)
	f.expectOffline(true)
	f.moveWallClock(time.Second)
	f.listen(time.Second)
	f.expectOffline(false)
}

func TestASiteThatDiesAfterEndingItsMaintenanceIsNotExpected(t *testing.T) {
	f, g := onlineShop(t, 10)
	f.deliverMaintenance(g, f.wallTime(0), time.Hour)
	g.set("a", "online")
	f.deliver(g.eventsAfter(len(g.log) - 1))
	f.listen(silence)
	f.expectOffline(false)
}
