package tracker

import (
	"testing"
	"time"

	"siterelay/relay/internal/backhaul"
)

// sendFromOtherHost has a gateway on another machine send a beat and its whole state, in which "a" is degraded.
func (f *fixture) sendFromOtherHost() {
	other := &gateway{epoch: "other"}
	other.set("a", "degraded")
	f.beat(backhaul.Beat{Head: other.head(), Host: "other"})
	for _, page := range other.snapshot() {
		page.Host = "other"
		f.deliver(page)
	}
}

func TestACloneIsNeverShownHoweverLateTheSiteAnswers(t *testing.T) {
	f, first := onlineShop(t, 10)
	f.sendFromOtherHost()
	f.listen(7 * time.Second)
	f.expect("online[] map[a:online]")
	if got := f.store.unconfirmed; len(got) != 1 || got["shop:a"] == 0 {
		t.Errorf("%v are unconfirmed", got)
	}
	f.beat(first.beat())
	f.listen(7 * time.Second)
	f.expect("unknown[duplicate_site] map[a:unknown]")
}

func TestAReplacementIsShownOnceTheLeaseHasRunOut(t *testing.T) {
	f, _ := onlineShop(t, 10)
	f.sendFromOtherHost()
	f.listen(f.site().nameLease())
	f.expect("online[] map[a:degraded]")
}
