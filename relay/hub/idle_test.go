package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"

	"siterelay/relay/internal/backhaul"
)

// following puts the bench's mirror in a hub that is level with an empty stream.
func (b *bench) following() *follower {
	h := New(b.options)
	h.mirror, h.publish = b.mirror, func(string, []byte) error { return nil }
	h.following.Store(true)
	f := h.newFollower(nil)
	b.check(f)
	return f
}

func (b *bench) check(f *follower) {
	if err := f.checked(check{}); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) send(f *follower, site string, beat backhaul.Beat) {
	f.receiveBeat(&nats.Msg{Subject: f.subjects.Beat(site), Data: backhaul.Encode(beat)})
	if err := f.round(new(<-f.beats), nil); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) storedProgress(site string) (p progress) {
	if err := json.Unmarshal(b.options.Relay.Checkpoint(siteCheckpoint+site), &p); err != nil {
		b.t.Fatal(err)
	}
	return p
}

func TestAnIdleHubStoresAllSitesTogetherEveryTenMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, s := online(t, 10)
		f, began := b.following(), b.wall()
		names := []string{"shop", "second", "third"}
		stored := func() string {
			var all string
			for _, name := range names {
				all += string(b.options.Relay.Checkpoint(siteCheckpoint + name))
			}
			return all
		}
		beatAll := func(sites []string) (writes int) {
			for _, name := range sites {
				time.Sleep(time.Second)
				beat, before := s.beat(), stored()
				beat.Time, beat.Unconfirmed = b.wall(), map[int64][]string{began: {"a"}}
				b.send(f, name, beat)
				b.check(f)
				if stored() != before {
					writes++
				}
			}
			return writes
		}
		for _, name := range names[1:] {
			for _, page := range s.snapshot() {
				e, err := parseEntry(name, backhaul.Encode(page))
				if err = errors.Join(err, f.commit([]arrival{{b.site(name), e}}, map[string]*site{})); err != nil {
					t.Fatal(err)
				}
			}
		}
		beatAll(names)
		var writes int
		for range 25 * 60 / len(names) {
			writes += beatAll(names)
		}
		if got := fmt.Sprint(writes, b.options.Relay.Unconfirmed().IDs); got != "2 [second:a shop:a third:a]" {
			t.Errorf("the writes in 25 minutes, and the unconfirmed: %s", got)
		}
		if behind := b.wall() - b.storedProgress("third").Known; behind > 6*60_000 {
			t.Errorf("a crash would lose %d ms", behind)
		}
	})
}

func TestBeatsThatWaitedForAFrozenHubAreNotTakenForASlowClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, s := online(t, 10)
		f := b.following()
		time.Sleep(30 * time.Second)
		s.restart(0)
		beat := s.beat()
		beat.Time = b.wall()
		time.Sleep(30 * time.Second)
		b.send(f, "shop", beat)
		b.deliver(backhaul.Entry{Type: backhaul.Start, Cursor: s.at(1), Lineage: s.lineage})
		if age := b.failAt(s, time.Now().Add(-20*time.Second)); age != 20*time.Second {
			t.Errorf("the age is %s", age)
		}
	})
}

func TestALateBeatOfTheFirstReleaseDoesNotMoveItsBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, s := online(t, 10)
		time.Sleep(time.Minute)
		b.beat(s.beat())
		b.beat(s.beat())
		if age := b.failAt(s, time.Now().Add(-50*time.Second)); age != 50*time.Second {
			t.Errorf("the age is %s", age)
		}
	})
}
