package tracker

import (
	"testing"

	"siterelay/relay/internal/backhaul"
)

// backfillOfSilentShop gives a new hub that has read these messages of a site that is down, and not yet committed them.
func backfillOfSilentShop(t *testing.T, messages ...backhaul.Entry) (*fixture, *Backfill) {
	f := newFixture(t, 10)
	f.tracker.SkipTo(Position{Stream: "new"}, []string{"shop"})
	f.listen(silence)
	backfill := f.tracker.NextBackfill()
	for _, message := range messages {
		backfill.Add(f.parse(message))
	}
	return f, backfill
}

func TestABackfillIsTheLastWholeSnapshotAndTheEventsSince(t *testing.T) {
	g := &gateway{epoch: "0"}
	g.set("gone", "online")
	messages := []backhaul.Entry{g.eventsAfter(0)}
	g.set("gone", removed)
	g.set("a", "online")
	messages = append(messages, g.snapshot()...)
	g.set("b", "degraded")
	messages = append(messages, g.eventsAfter(3), g.snapshot()[0])

	f, backfill := backfillOfSilentShop(t, messages...)
	f.must(f.tracker.CommitBackfill(backfill))
	f.expect("offline[site_unreachable] map[a:unknown b:unknown]")
	if state := f.device("b").Unmasked().State; state != "degraded" {
		t.Errorf("b was last known as %s", state)
	}
	if f.tracker.NextBackfill() != nil {
		t.Error("the site would be backfilled again")
	}
}

func TestABackfillIsDroppedIfTheSiteReturnsMeanwhile(t *testing.T) {
	g := &gateway{epoch: "0"}
	g.set("a", "offline")
	f, backfill := backfillOfSilentShop(t, g.eventsAfter(0))
	g.set("a", "online")
	f.beat(g.beat())
	f.deliver(g.snapshot()...)
	f.must(f.tracker.CommitBackfill(backfill))
	f.expect("online[] map[a:online]")
}
