package tracker

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"siterelay/relay/internal/backhaul"
)

// deliverOutage sends the site's next event: "a" went offline at a time on the site's clock. It gives the age at the hub.
func (f *fixture) deliverOutage(g *gateway, siteTime int64) time.Duration {
	entry := backhaul.Entry{Type: backhaul.EntryEvents, Cursor: g.head()}
	g.set("a", "offline")
	entry.Events = []json.RawMessage{fmt.Appendf(nil, `{"seq":%d,"at":%d,"type":"device.status","entity":"device/a",
		"data":{"id":"a","kind":"other","state":"offline","since":%[2]d,"incident":{"since":%[2]d}}}`, len(g.log), siteTime)}
	f.deliver(entry)

	device := f.device("a")
	record, _ := f.store.Latest("device/shop:a")
	if record.At != device.Since || device.Incident.Since != device.Since {
		f.t.Fatalf("its times differ: %s", record.JSON)
	}
	return f.store.now.Sub(time.UnixMilli(device.Since))
}

func TestAnOutageHasItsTrueAgeWhateverTheSitesClockSays(t *testing.T) {
	const trueAge = 3 * time.Second
	for _, c := range []struct {
		wrongBy    time.Duration
		statesTime bool
		want       time.Duration
	}{
		{wrongBy: 0, statesTime: true, want: trueAge},
		{wrongBy: -3 * time.Hour, statesTime: true, want: trueAge},
		{wrongBy: time.Minute, statesTime: true, want: trueAge},
		// The first release does not state its time, so with a wrong clock the hub goes by the arrival.
		{wrongBy: 0, want: trueAge},
		{wrongBy: -3 * time.Hour, want: 0},
		{wrongBy: time.Hour, want: 0},
	} {
		f, g := onlineShop(t, 10)
		beat := g.beat()
		if c.statesTime {
			beat.Time = f.wallTime(c.wrongBy)
		}
		f.beat(beat)
		f.moveWallClock(4 * time.Second)
		if age := f.deliverOutage(g, f.wallTime(c.wrongBy-trueAge)); age != c.want {
			t.Errorf("%+v: the age is %s", c, age)
		}
	}
}

func TestALateBeatIsNotTakenForASlowClock(t *testing.T) {
	f, g := onlineShop(t, 10)
	beatSent := func(ago time.Duration) {
		beat := g.beat()
		beat.Time = f.wallTime(-ago)
		f.beat(beat)
	}
	beatSent(0)
	f.moveWallClock(time.Minute)
	beatSent(56 * time.Second)
	beatSent(52 * time.Second)
	if age := f.deliverOutage(g, f.wallTime(-50*time.Second)); age != 50*time.Second {
		t.Errorf("the age is %s", age)
	}
}

func TestALateBeatOfTheFirstReleaseDoesNotMoveItsBacklog(t *testing.T) {
	f, g := onlineShop(t, 10)
	f.moveWallClock(time.Minute)
	f.beat(g.beat())
	f.beat(g.beat())
	if age := f.deliverOutage(g, f.wallTime(-50*time.Second)); age != 50*time.Second {
		t.Errorf("the age is %s", age)
	}
}
