package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// advance moves synctest's clock on, and lets every other goroutine come to rest.
func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// fixture is a follower on a real relay. The test plays NATS.
type fixture struct {
	t *testing.T
	*follower
}

// newFixture gives a hub that has caught up with an empty stream.
func newFixture(t *testing.T) *fixture {
	mirror, err := relay.OpenMirror(relay.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(mirror.Close)
	h := New(Options{Mirror: mirror})
	h.publish = func(string, []byte) error { return nil }
	h.following.Store(true)
	h.ensureTracker()
	f := &fixture{t, h.newFollower(nil)}
	f.check()
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// check says that NATS has nothing more for the hub.
func (f *fixture) check() { f.must(f.handleCheck(streamCheck{total: f.lag.read})) }

func (f *fixture) beat(site string, beat backhaul.Beat) {
	beat.Host = "till"
	f.hub.receiveBeat(&nats.Msg{Subject: f.hub.subjects.Beat(site), Data: backhaul.Encode(beat)})
	f.must(f.handleBeat(<-f.hub.beats))
}

func (f *fixture) deliver(site string, entry backhaul.Entry) {
	entry.Host = "till"
	next := f.lag.read + 1
	f.must(f.handleMessage(streamMessage{
		subject: f.hub.subjects.Log(site),
		data:    backhaul.Encode(entry),
		seq:     jetstream.SequencePair{Stream: next, Consumer: next},
	}))
}

// deviceEvents gives one event of the device "a".
func deviceEvents(seq int64, state string, at int64) []json.RawMessage {
	const format = `{"seq":%d,"at":%d,"type":"device.status","entity":"device/a","data":{"id":"a","kind":"other","state":%q,"since":%[2]d}}`
	return []json.RawMessage{fmt.Appendf(nil, format, seq, at, state)}
}

// addSite brings a site online with the one device "a", and gives the head of its log.
func (f *fixture) addSite(name string) event.Cursor {
	head := event.Cursor{Epoch: "first", Seq: 1}
	f.beat(name, backhaul.Beat{Head: head})
	f.deliver(name, backhaul.Entry{Type: backhaul.EntrySnapshot, Cursor: head, Done: true, Events: deviceEvents(1, "online", 0)})
	return head
}

func TestAnIdleHubStoresAllSitesTogetherEveryTenMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		began := f.hub.wallTime()
		sites := []string{"shop", "second", "third"}
		heads := map[string]event.Cursor{}
		for _, site := range sites {
			heads[site] = f.addSite(site)
		}
		storedProgress := func() (all string) {
			for _, site := range sites {
				all += string(f.hub.relay.Checkpoint("hub/site/" + site))
			}
			return all
		}
		// beatEach takes a second for each site.
		beatEach := func() (writes int) {
			for _, site := range sites {
				advance(time.Second)
				before := storedProgress()
				f.beat(site, backhaul.Beat{Head: heads[site], Time: f.hub.wallTime(), Unconfirmed: map[int64][]string{began: {"a"}}})
				f.check()
				if storedProgress() != before {
					writes++
				}
			}
			return writes
		}

		beatEach() // what the first beats say is news
		var writes int
		for range 25 * 60 / len(sites) {
			writes += beatEach()
		}
		if writes != 2 {
			t.Errorf("it wrote %d times in 25 minutes", writes)
		}
		if got := fmt.Sprint(f.hub.relay.Unconfirmed().IDs); got != "[second:a shop:a third:a]" {
			t.Errorf("%s are unconfirmed", got)
		}
		var stored struct{ Known int64 }
		f.must(json.Unmarshal(f.hub.relay.Checkpoint("hub/site/third"), &stored))
		if behind := f.hub.wallTime() - stored.Known; behind > 6*60_000 {
			t.Errorf("a crash would lose %d ms", behind)
		}
	})
}

func TestBeatsThatWaitedForAFrozenHubAreNotTakenForASlowClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		ended := f.addSite("shop")
		advance(30 * time.Second)
		restarted := event.Cursor{Epoch: "second", Seq: ended.Seq}
		waiting := backhaul.Beat{Head: restarted, Time: f.hub.wallTime()}
		advance(30 * time.Second)

		f.beat("shop", waiting)
		f.deliver("shop", backhaul.Entry{Type: backhaul.EntryStart, Cursor: restarted, Lineage: []event.Cursor{ended}})
		failedAt := f.hub.wallTime() - 20_000
		f.deliver("shop", backhaul.Entry{Type: backhaul.EntryEvents, Cursor: restarted, Events: deviceEvents(2, "offline", failedAt)})
		if record, _ := f.hub.relay.Latest("device/shop:a"); record.At != failedAt || f.hub.relay.Devices()[0].Since != failedAt {
			t.Errorf("an outage from %d became %s", failedAt, record.JSON)
		}
	})
}

func TestD8AHubThatTrailsTheStreamSaysSoAndTimesNoSiteOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		head := f.addSite("shop")
		const backlog = 1000
		for range 60 {
			advance(time.Second)
			f.deliver("shop", backhaul.Entry{Type: backhaul.EntryEvents, Cursor: head})
			f.must(f.handleCheck(streamCheck{total: backlog}))
		}
		if status, _ := f.hub.Status("shop"); f.hub.Up() || status.State != "online" {
			t.Errorf("Up is %t, and the site %s", f.hub.Up(), status.State)
		}

		advance(maxLag)
		if err := f.handleCheck(streamCheck{total: backlog}); !errors.Is(err, errMessagesLost) {
			t.Errorf("with nothing more arriving, the check gave %v", err)
		}
	})
}
