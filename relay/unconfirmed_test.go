package relay

import (
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/relay/setup"
)

func (g *gateway) unconfirmedAre(want string) {
	g.t.Helper()
	equal(g.t, "unconfirmed", strings.Join(g.Unconfirmed().IDs, " "), want)
	equal(g.t, "unconfirmed in a snapshot", strings.Join(g.Snapshot().Unconfirmed, " "), want)
}

func monitoredShop(t *testing.T, options Options) *gateway {
	options.Setup.Devices = []setup.Device{{ID: "polled", Polled: true, Address: "a"}, {ID: "silence", Silence: 20 * time.Second}}
	g := start(t, options)
	g.observe("polled", devices.Online)
	g.report("applied applied applied", `[{"device":"silence","state":"online","id":"1"},
		{"device":"own","state":"online","silence":"1h"},{"device":"free","state":"online"}]`)
	g.unconfirmedAre("")
	return g
}

func TestS17StateFromBeforeAStartIsUnconfirmedUntilItIsHeard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := monitoredShop(t, Options{})
		head := g.Head().Seq
		g.restart()
		g.unconfirmedAre("own polled silence")
		g.report("duplicate", `{"device":"silence","state":"online","id":"1"}`)
		changed := g.Changed()
		g.observe("polled", devices.Online)
		<-changed
		g.report("unchanged", `{"device":"own","state":"online"}`)
		g.unconfirmedAre("silence")
		equal(t, "head", g.Head().Seq, head)

		advance(21 * time.Second)
		g.stateIs("silence", "offline silent")
		g.unconfirmedAre("")
		g.restart()
		advance(21 * time.Second)
		g.unconfirmedAre("own polled")
		equal(t, "events for a device that is still silent", g.Head().Seq, head+1)
	})
}

func TestS17AFreezeIsUnwatchedAndBlamesNoSender(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked atomic.Int64
		g := monitoredShop(t, Options{CheckAll: func() { asked.Add(1) }})
		advance(10 * time.Second)
		g.freeze(75 * time.Second)
		advance(5 * time.Second)
		g.unconfirmedAre("own polled silence")
		g.stateIs("silence", "online")
		equal(t, "calls for a new round of probes", asked.Load(), 1)
		spans := g.WatchedTime().Spans
		equal(t, "spans", len(spans), 2)
		equal(t, "the gap", spans[1].From-spans[0].To, 75_000)
	})
}

func TestS17ANewAddressIsUnconfirmed(t *testing.T) {
	g := monitoredShop(t, Options{})
	site := setup.Shop{Devices: []setup.Device{{ID: "polled", Polled: true, Address: "b"}, {ID: "silence", Silence: time.Minute}, {ID: "new", Polled: true}}}
	errorIs(t, "configure", g.Configure(t.Context(), site), nil)
	g.unconfirmedAre("polled")
	errorIs(t, "configure", g.Configure(t.Context(), setup.Shop{}), nil)
	g.unconfirmedAre("")
}
