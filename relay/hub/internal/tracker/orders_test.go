package tracker

import (
	"slices"
	"testing"
	"time"

	"siterelay/relay/internal/backhaul"
)

func TestARestartedGatewayIsAskedForNoSnapshot(t *testing.T) {
	f, g := onlineShop(t, 10)
	g.restart(0)
	f.beat(g.beat())
	f.deliver(g.start(), g.eventsAfter(0))
	f.listen(stalledAfter)
	if order := f.site().DueOrder(); order != "" {
		t.Errorf("the hub orders %q", order)
	}
}

func TestASiteThatSendsNoSnapshotIsAskedEverLessOften(t *testing.T) {
	f, g := onlineShop(t, 10)
	g.set("a", "offline")
	var askedAt []int
	for second := range 200 {
		f.beat(g.beat())
		if f.site().DueOrder() == backhaul.OrderResync {
			askedAt = append(askedAt, second)
		}
		f.site().MarkOrderSent(f.site().DueOrder())
		f.listen(time.Second)
	}
	if want := []int{2, 4, 8, 16, 32, 64, 124, 184}; !slices.Equal(askedAt, want) {
		t.Errorf("it was asked at the seconds %v, want %v", askedAt, want)
	}
}

func TestAGatewayOfTheFirstReleaseHasTimeToSendItsEvents(t *testing.T) {
	f, g := onlineShop(t, 10)
	g.set("a", "offline")
	beat := g.beat()
	beat.MaxRole = "viewer"
	f.beat(beat)
	f.listen(f.site().silence() / 2)
	if f.site().DueOrder() == backhaul.OrderResync {
		t.Error("it is asked for a snapshot during an election")
	}
	f.listen(f.site().silence() / 4)
	if f.site().DueOrder() != backhaul.OrderResync {
		t.Error("it is never asked for a snapshot")
	}
}
