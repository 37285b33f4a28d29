package tracker

import (
	"testing"
	"time"

	"siterelay/relay/internal/backhaul"
)

func TestD8ASiteThatBeatsButIsNotReachedDoesNotLookLive(t *testing.T) {
	f, g := onlineShop(t, 10)
	g.set("a", "offline")
	for range 4 {
		f.expect("online[] map[a:online]")
		f.beat(g.beat())
		f.listen(backhaul.BeatInterval)
	}
	f.expect("unknown[out_of_sync] map[a:unknown]")
	f.beat(g.beat())
	f.deliver(g.eventsAfter(1))
	f.beat(g.beat())
	f.expect("online[] map[a:offline]")

	f.beat(backhaul.Beat{Head: g.head(), StaleReason: "The gateway has no disk space left"})
	f.expect("unknown[gateway_error] map[a:unknown]")
}

func TestASiteThatDiesWithAChangeUnsentIsOneAlert(t *testing.T) {
	f, g := onlineShop(t, 10)
	f.listen(backhaul.BeatInterval)
	g.set("a", "offline")
	f.beat(g.beat())
	f.listen(silence - backhaul.BeatInterval)
	f.expect("offline[site_unreachable] map[a:unknown]")
}

func TestASiteThatReturnsToARestartedHubHasTimeToCatchUp(t *testing.T) {
	f, g := onlineShop(t, 10)
	f.listen(silence)
	f.restartHub()
	f.listen(silence - time.Second)
	g.restart(0)
	f.beat(g.beat())
	f.listen(2 * time.Second)
	f.expect("offline[site_unreachable] map[a:unknown]")
}
