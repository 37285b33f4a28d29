package tracker

import "testing"

func (f *fixture) await(hasCredential bool) {
	batch := f.tracker.NewBatch()
	f.must(batch.Await("shop", hasCredential))
	f.commit(batch)
}

func TestAnAddedSiteIsNotJoinedUntilItsGatewaySpeaks(t *testing.T) {
	f := newFixture(t, 10)
	f.await(false)
	f.listen(2 * silence)
	f.await(true)
	f.restartHub()
	f.listen(2 * silence)
	f.expect("unknown[not_joined] map[]")
	if detail := f.site().status.Detail; detail != detailAwaitingGateway || f.tracker.NextBackfill() != nil {
		t.Errorf("it says %q, or its old messages are looked for", detail)
	}

	g := &gateway{epoch: "0"}
	g.set("a", "online")
	f.beat(g.beat())
	f.expect("unknown[] map[]")
	f.deliver(g.snapshot()...)
	f.await(true)
	f.expect("online[] map[a:online]")
	f.listen(2 * silence)
	f.expect("offline[site_unreachable] map[a:unknown]")
}

func TestAGatewayWithANewCredentialDoesNotWaitForTheName(t *testing.T) {
	f, _ := onlineShop(t, 10)
	f.tracker.ReleaseName("shop")
	f.sendFromOtherHost()
	f.expect("online[] map[a:degraded]")
}
