package hub

import (
	"encoding/json"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/relay/coverage"
	"siterelay/relay/internal/backhaul"
)

func TestACloneIsNeverShownHoweverLateTheSiteAnswers(t *testing.T) {
	b, first := online(t, 10)
	clone := &shop{epoch: "clone", log: [][2]string{{"a", "degraded"}}}
	b.beat(backhaul.Beat{Head: clone.at(1), Host: "other"})
	for _, page := range clone.snapshot() {
		page.Host = "other"
		b.deliver(page)
	}
	b.pass(7 * time.Second)
	b.expect("online[] map[a:online]")
	if got := fmt.Sprint(b.options.Relay.Unconfirmed().IDs); got != "[shop:a]" {
		t.Errorf("%s are unconfirmed", got)
	}
	b.beat(first.beat())
	b.pass(7 * time.Second)
	b.expect("unknown[duplicate_site] map[a:unknown]")
}

// failAt makes the site's next event an outage with this time on it, and gives its age at the hub.
func (b *bench) failAt(s *shop, at time.Time) time.Duration {
	e := backhaul.Entry{Type: backhaul.Events, Cursor: s.at(len(s.log))}
	s.log = append(s.log, [2]string{"a", "offline"})
	e.Events = []json.RawMessage{fmt.Appendf(nil, `{"seq":%d,"at":%d,"type":"device.status","entity":"device/a",
		"data":{"id":"a","kind":"other","state":"offline","since":%[2]d,"incident":{"since":%[2]d}}}`, len(s.log), at.UnixMilli())}
	b.deliver(e)
	d := b.options.Relay.Devices()[0]
	if record, _ := b.options.Relay.Latest("device/shop:a"); record.At != d.Since || d.Incident.Since != d.Since {
		b.t.Fatalf("its times differ: %s", record.JSON)
	}
	return time.Since(time.UnixMilli(d.Since))
}

func TestAnOutageHasItsTrueAgeWhateverTheSitesClockSays(t *testing.T) {
	for _, c := range []struct {
		wrong time.Duration
		// The first release does not state its time, so the hub goes by the arrival.
		statesTime bool
		want       time.Duration
	}{
		{0, true, 3 * time.Second}, {-3 * time.Hour, true, 3 * time.Second}, {time.Minute, true, 3 * time.Second},
		{0, false, 3 * time.Second}, {-3 * time.Hour, false, 0}, {time.Hour, false, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			b, s := online(t, 10)
			beat := s.beat()
			if c.statesTime {
				beat.Time = time.Now().Add(c.wrong).UnixMilli()
			}
			b.beat(beat)
			time.Sleep(4 * time.Second)
			if age := b.failAt(s, time.Now().Add(c.wrong-3*time.Second)); age != c.want {
				t.Errorf("%+v: the age is %s", c, age)
			}
		})
	}
}

func TestALateBeatIsNotTakenForASlowClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, s := online(t, 10)
		beatFrom := func(ago time.Duration) {
			beat := s.beat()
			beat.Time = time.Now().Add(-ago).UnixMilli()
			b.beat(beat)
		}
		beatFrom(0)
		time.Sleep(time.Minute)
		beatFrom(56 * time.Second)
		beatFrom(52 * time.Second)
		if age := b.failAt(s, time.Now().Add(-50*time.Second)); age != 50*time.Second {
			t.Errorf("the age is %s", age)
		}
	})
}

func TestASiteThatIsOffAfterClosingIsExpectedUntilItOpens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, s := online(t, 10)
		night := coverage.Spans{{From: b.wall(), To: time.Now().Add(8 * time.Hour).UnixMilli()}}
		b.deliver(backhaul.Entry{Type: backhaul.Covered, Cursor: s.at(1), Coverage: &backhaul.Coverage{
			Run: 1, RunFrom: b.wall(), Record: coverage.Record{Hours: coverage.Hours{"": night, "unused": nil}},
		}})
		time.Sleep(time.Minute)
		expect := func(want bool) {
			t.Helper()
			b.pass(silence)
			b.expect("offline[site_unreachable] map[a:unknown]")
			if site, device := b.site("shop").shown.Expected, b.options.Relay.Devices()[0].Expected; site != want || device != want {
				t.Errorf("expected is %t for the site and %t for its device", site, device)
			}
		}
		expect(true)
		b.mirror = loadMirror(b.options)
		expect(true)
		time.Sleep(8 * time.Hour)
		expect(false)
	})
}
