package session

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/tokens"
	"siterelay/rtc/wire"
)

// polled configures devices with ids of the greatest length, half of them "north" and half "south".
func polled(count int, address string) (site relay.Site) {
	for i := range count {
		id := fmt.Sprintf("%s-%058d", [...]string{"north", "south"}[i%2], i)
		site.Devices = append(site.Devices, relay.Device{ID: id, Kind: devices.Printer, Polled: true, Address: address})
	}
	return site
}

// loseSight makes the first devices unconfirmed, by giving them another address.
func (w *world) loseSight(count int) relay.Site {
	site := polled(count, fmt.Sprint(time.Now().UnixNano()))
	equal(w.t, "configured", w.relay.Configure(w.ctx, site), nil)
	time.Sleep(time.Millisecond)
	synctest.Wait()
	equal(w.t, "unconfirmed", len(w.relay.Unconfirmed().IDs), count)
	return site
}

func (w *world) confirm(id string) {
	w.relay.Observe(id, devices.Reading{State: devices.Online})
	synctest.Wait()
}

// setOf applies the changes among some messages, which must form one chain, and checks the version that the others name.
func setOf(t *testing.T, messages []message) []string {
	t.Helper()
	ids := map[string]bool{}
	var version, page int64
	for _, m := range messages {
		if m.Type != wire.TypeUnconfirmed {
			equal(t, "pages left before a "+m.Type, page, 0)
			if m.Type != wire.TypeEvents || len(ids) > 0 {
				equal(t, "version in a "+m.Type, m.Unconfirmed, version)
			}
			continue
		}
		equal(t, "page", m.Page, page)
		equal(t, "after", m.After, version)
		for _, id := range m.Add {
			ids[id] = true
		}
		for _, id := range m.Remove {
			delete(ids, id)
		}
		page++
		if m.Done {
			version, page = m.Version, 0
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

func (p *peer) takeStream() []message {
	return p.out.take(wire.TypeUnconfirmed, wire.TypeSnapshot, wire.TypeReplayResponse, wire.TypeEvents, wire.TypeHeartbeat)
}

func TestS17ALargeSetComesInPagesBeforeAnyAnswerOrHeartbeat(t *testing.T) {
	const count = 10_000
	inWorld(t, relay.Options{Site: polled(count, ""), MaxDevices: count}, Options{}, func(w *world) {
		w.loseSight(count)
		head := w.relay.Head()
		p := w.connect("ana", tokens.Viewer)
		p.out.set(true, 0)
		p.say(`{"type":"replay","epoch":%q,"seq":%d}`, head.Epoch, head.Seq)
		// A slow link takes longer than the stall timeout over it.
		var got []message
		for !slices.ContainsFunc(got, func(m message) bool { return m.Type == wire.TypeReplayResponse }) {
			equal(t, "closed", p.Closed(), "")
			time.Sleep(10 * time.Second)
			got = append(got, p.takeStream()...)
			equal(t, "pipe is bounded", p.out.Buffered() < highWater+wire.MaxMessage, true)
			p.out.set(true, 0)
			p.Wake()
		}
		equal(t, "the whole set", slices.Equal(setOf(t, got), w.relay.Unconfirmed().IDs), true)
	})
}

func TestS17AnEmptySetCostsNoMessage(t *testing.T) {
	inWorld(t, relay.Options{}, Options{}, func(w *world) {
		p := w.connect("ana", tokens.Viewer)
		p.say(`{"type":"snapshot"}`)
		w.change(3, 3)
		time.Sleep(3 * time.Second)
		for _, m := range p.takeStream() {
			equal(t, m.Type+" is about the set", m.Type == wire.TypeUnconfirmed || m.Unconfirmed != 0, false)
		}
	})
}

func TestS17ConfirmationsAreGatheredAndGrowthIsNot(t *testing.T) {
	const count, clients = 300, 200
	inWorld(t, relay.Options{Site: polled(count, "")}, Options{}, func(w *world) {
		for _, d := range polled(count, "").Devices {
			w.confirm(d.ID)
		}
		p := w.live("ana")
		for range clients - 1 {
			w.connect("idle", tokens.Viewer)
		}
		site := w.loseSight(count)
		got := p.takeStream()
		equal(t, "grown", len(setOf(t, got)), count)
		for _, d := range site.Devices {
			time.Sleep(3 * time.Millisecond)
			w.confirm(d.ID)
		}
		time.Sleep(clients * time.Millisecond)
		got = append(got, p.takeStream()...)
		equal(t, "left", len(setOf(t, got)), 0)
		if len(got) > 10 {
			t.Errorf("%d confirmations in a second took %d messages", count, len(got))
		}
		w.loseSight(count)
		equal(t, "grown again at once", len(setOf(t, append(got, p.takeStream()...))), count)
	})
}

func TestS17TheWholeSetIsSentAgainOnlyWhenAskedFor(t *testing.T) {
	inWorld(t, relay.Options{Site: polled(2, "")}, Options{}, func(w *world) {
		site := w.loseSight(2)
		p := w.live("ana")
		p.say(`{"type":"snapshot"}`)
		equal(t, "changes", len(p.out.take(wire.TypeUnconfirmed)), 0)
		p.say(`{"type":"snapshot","unconfirmed":true}`)
		equal(t, "ids", len(setOf(t, p.takeStream())), 2)

		for _, d := range site.Devices {
			w.confirm(d.ID)
		}
		time.Sleep(time.Second)
		p.takeStream()
		p.say(`{"type":"snapshot","unconfirmed":true}`)
		got := p.takeStream()
		equal(t, "an empty set replaces the old one", got[0].Type == wire.TypeUnconfirmed && len(setOf(t, got)) == 0, true)
	})
}

func TestS18AClientIsToldOnlyOfDevicesThatItSees(t *testing.T) {
	inWorld(t, relay.Options{Site: polled(4, "")}, Options{}, func(w *world) {
		site := w.loseSight(4)
		peers := map[string]*peer{}
		for _, side := range []string{"north", "south"} {
			p := &peer{w: w}
			sees := func(r event.Record) bool { return bytes.Contains(r.JSON, []byte(`"entity":"device/`+side)) }
			p.Session = w.Open(Client{Actor: side, Role: tokens.Viewer, Sees: sees, Scope: side}, &p.out, &p.leases)
			w.all.Go(func() { p.Run(w.ctx) })
			p.say(`{"type":"snapshot"}`)
			peers[side] = p
		}
		synctest.Wait()
		// One of each side in turn, so that each client skips a version.
		for _, d := range site.Devices[:2] {
			time.Sleep(time.Second)
			w.confirm(d.ID)
		}
		time.Sleep(3 * time.Second)
		for side, p := range peers {
			got := p.takeStream()
			equal(t, "ids left", len(setOf(t, got)), 1)
			for _, m := range got {
				for _, id := range slices.Concat(m.Add, m.Remove) {
					equal(t, id+" is on the client's side", strings.HasPrefix(id, side), true)
				}
			}
		}
	})
}

func TestS17AStaleNoticeOutlastsTheEventsThatAClientHasYetToGet(t *testing.T) {
	inWorld(t, relay.Options{}, Options{}, func(w *world) {
		p := w.live("ana")
		w.relay.SetNotice(relay.Notice{Code: "test", Message: "not current", Stale: true})
		p.takeStream()
		p.out.set(false, highWater)
		w.change(1, 1)
		w.relay.SetNotice(relay.Notice{Code: "test"})
		time.Sleep(3 * time.Second)
		got := p.takeStream()
		equal(t, "stale while the event waits", wire.AnyStale(got[len(got)-1].Notices), true)
		p.out.set(false, 0)
		p.Wake()
		got = p.takeStream()
		equal(t, "first", got[0].Type, wire.TypeEvents)
		equal(t, "then the notice ends", got[1].Type == wire.TypeHeartbeat && len(got[1].Notices) == 0, true)
	})
}
