package tracker

import (
	"errors"
	"maps"
	"testing"
	"time"

	"pgregory.net/rapid"

	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// The hub's copy is at every moment one that the site really had, or masked, and in the end the site's present one.
func TestS7AnyLossOrRepeatOfMessagesEndsEqual(t *testing.T) {
	steps := []string{"change", "change", "change", "restart", "repeat", "snapshot", "beat", "wait", "restart hub"}
	rapid.Check(t, func(t *rapid.T) {
		f, g := newFixture(t, 10), &gateway{epoch: "0"}
		statesAt := map[event.Cursor]map[string]string{g.at(0): {}}
		var sent []backhaul.Entry
		sendLossily := func(entries ...backhaul.Entry) {
			sent = append(sent, entries...)
			for _, e := range entries {
				if rapid.IntRange(0, 4).Draw(t, "lost if 0") > 0 {
					f.deliver(e)
				}
			}
		}
		sendLossily(g.snapshot()...)
		for range rapid.IntRange(1, 14).Draw(t, "steps") {
			switch rapid.SampledFrom(steps).Draw(t, "step") {
			case "change":
				id := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "id")
				g.set(id, rapid.SampledFrom([]string{"online", "offline", removed}).Draw(t, "state"))
				statesAt[g.head()] = g.statesAt(len(g.log))
				sendLossily(g.eventsAfter(rapid.IntRange(0, len(g.log)-1).Draw(t, "after")))
			case "restart":
				g.restart(rapid.IntRange(0, min(2, len(g.log))).Draw(t, "lost"))
				for seq := range len(g.log) + 1 {
					statesAt[g.at(seq)] = g.statesAt(seq)
				}
				sendLossily(g.start())
			case "repeat":
				f.deliver(rapid.SampledFrom(sent).Draw(t, "again"))
			case "snapshot":
				sendLossily(g.snapshot()...)
			case "beat":
				f.beat(g.beat())
			case "wait":
				f.listen(silence / 2)
			case "restart hub":
				f.restartHub()
			}
			f.expectCopy(statesAt[f.site().progress.Cursor])
		}
		f.resynchronise(g)
		f.expectCopy(g.statesAt(len(g.log)))
		if f.status() != "online[]" {
			t.Fatalf("the site ends %s", f.status())
		}
	})
}

// expectCopy wants these devices, in these states if the site is online and otherwise masked.
func (f *fixture) expectCopy(states map[string]string) {
	want := maps.Clone(states)
	if f.status() != "online[]" {
		for id := range want {
			want[id] = "unknown"
		}
	}
	if got := f.deviceStates(); !maps.Equal(got, want) {
		f.t.Fatalf("at %v and %s the hub has %v, want %v", f.site().progress.Cursor, f.status(), got, want)
	}
}

// resynchronise plays a gateway on a good line for two beats. It sends a snapshot only if the hub asks for one.
func (f *fixture) resynchronise(g *gateway) {
	for range 2 {
		f.beat(g.beat())
		f.listen(stalledAfter)
		order := f.site().DueOrder()
		f.site().MarkOrderSent(order)
		if order == backhaul.OrderResync {
			f.deliver(g.snapshot()...)
		}
	}
}

func TestS1ASnapshotOfWhatIsHeldMakesNoEvent(t *testing.T) {
	f, g := onlineShop(t, 10)
	before := f.store.eventCount
	g.epoch = "1"
	f.deliver(g.snapshot()...)
	if cursor := f.site().progress.Cursor; cursor != g.head() {
		t.Errorf("the cursor is %v", cursor)
	}
	if made := f.store.eventCount - before; made != 0 {
		t.Errorf("it made %d events", made)
	}
}

func TestASiteOverItsLimitIsReportedAndTakesNoMore(t *testing.T) {
	f, g := onlineShop(t, 2)
	g.set("b", "online")
	g.set("c", "online")
	f.deliver(g.eventsAfter(1))
	f.deliver(g.snapshot()...)
	f.listen(silence - time.Second)
	f.beat(g.beat())
	f.listen(time.Second)
	f.expect("unknown[too_large] map[a:unknown b:unknown]")

	g.set("a", removed)
	f.deliver(g.snapshot()...)
	f.expect("online[] map[b:online c:online]")
}

func TestAnEntryWhoseCommitFailedIsAppliedAfterAReload(t *testing.T) {
	f, g := onlineShop(t, 10)
	g.set("a", "offline")
	f.store.failure = errors.New("the disk is full")
	batch := f.tracker.NewBatch()
	f.tracker.MarkRead(7)
	f.must(batch.AddEntry(f.parse(g.eventsAfter(1))))
	if _, err := batch.Commit(); err == nil || !f.tracker.NeedsReload() {
		t.Fatalf("the commit gave %v, and NeedsReload %t", err, f.tracker.NeedsReload())
	}

	f.store.failure = nil
	f.restartHub()
	if !f.tracker.Position().Needs("shop", 7) {
		t.Error("the message would not be read again")
	}
	f.deliver(g.eventsAfter(1))
	f.expect("online[] map[a:offline]")
}
