package client

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"siterelay/relay/event"
	"siterelay/rtc/wire"
)

func statusEvent(seq int64, device string, version int64) event.Event {
	return event.Event{
		ID: fmt.Sprint("A-", seq), Seq: seq, Type: event.DeviceStatus, Entity: event.DevicePrefix + device, Version: version,
		Data: encode(event.Device{ID: device, State: "online"}),
	}
}

func raws(events ...event.Event) (list []json.RawMessage) {
	for _, e := range events {
		list = append(list, encode(e))
	}
	return list
}

func liveFrame(events ...event.Event) []byte {
	return encode(wire.Events{Type: wire.TypeEvents, After: events[0].Seq - 1, Seq: events[len(events)-1].Seq, Events: raws(events...)})
}

func heartbeat(seq int64, clock time.Duration, notices ...wire.Notice) []byte {
	return encode(wire.Heartbeat{Type: wire.TypeHeartbeat, Seq: seq, Clock: clock.Milliseconds(), Typing: true, Notices: notices})
}

func leaseFrame(clock, expires time.Duration, actor string) []byte {
	return encode(wire.Leases{Type: wire.TypeLeases, Clock: clock.Milliseconds(),
		Leases: []wire.Lease{{Room: "site", Actor: actor, Expires: expires.Milliseconds()}}})
}

const (
	welcomeText  = `{"type":"welcome","protocol":1,"epoch":"A","typing":true}`
	snapshotText = `{"type":"snapshot","epoch":"A","seq":0,"done":true}`
)

// liveCore is live on connection 1 with nothing held, and both clocks at zero.
func liveCore() *Core {
	core := &Core{}
	core.Receive(1, []byte(welcomeText), 0)
	core.Receive(1, []byte(snapshotText), 0)
	return core
}

func TestD8StateIsStaleWhenItCannotBeTrusted(t *testing.T) {
	const s = time.Second
	for name, makeStale := range map[string]func(*Core) time.Duration{
		"silence":              func(*Core) time.Duration { return StaleAfter },
		"only typing comes":    func(c *Core) time.Duration { c.Receive(1, leaseFrame(5*s, 8*s, "ana"), 5*s); return StaleAfter },
		"closed":               func(c *Core) time.Duration { c.Closed(1); return s },
		"closing":              func(c *Core) time.Duration { c.Receive(1, []byte(`{"type":"closing"}`), s); return s },
		"a stale notice":       func(c *Core) time.Duration { c.Receive(1, heartbeat(0, s, wire.Notice{Stale: true}), s); return s },
		"events that piled up": func(c *Core) time.Duration { c.Receive(1, liveFrame(statusEvent(1, "a", 1)), 40*s); return 40 * s },
		"a stale notice that ends ahead of its events": func(c *Core) time.Duration {
			c.Receive(1, heartbeat(0, s, wire.Notice{Stale: true}), s)
			c.Receive(1, heartbeat(5, s), s)
			return s
		},
		"a slow link": func(c *Core) time.Duration {
			c.Receive(1, heartbeat(0, 2*s), 5*s)
			c.Receive(1, heartbeat(0, 4*s), 10*s)
			return 10 * s
		},
	} {
		core := liveCore()
		if got := core.Status(StaleAfter - 1); got != Live {
			t.Fatalf("before anything, status is %s", got)
		}
		if got := core.Status(makeStale(core)); got != Stale {
			t.Errorf("%s: status is %s", name, got)
		}
	}
}

func TestAcksKeepToTheProtocolsLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		core := liveCore()
		var now, owedSince time.Duration
		var seq, acked int64
		for range rapid.IntRange(1, 30).Draw(t, "steps") {
			now += millis(rapid.Int64Range(0, 250).Draw(t, "wait"))
			steps := []Step{core.Tick(now)}
			if size := rapid.SampledFrom([]int64{0, 0, 1, 300}).Draw(t, "events"); size > 0 {
				if seq == acked {
					owedSince = now
				}
				frame := wire.Events{Type: wire.TypeEvents, After: seq, Seq: seq + size, Events: slices.Repeat([]json.RawMessage{[]byte("{}")}, int(size))}
				steps = append(steps, core.Receive(1, encode(frame), now))
				seq += size
			}
			for _, step := range steps {
				for _, ack := range sent(step, wire.TypeAck) {
					acked = int64(ack["seq"].(float64))
					owedSince = now
				}
			}
			if seq-acked >= 1000 || acked > seq || (seq > acked && now-owedSince >= time.Second) {
				t.Fatalf("at %s, %d of %d acknowledged, owed since %s", now, acked, seq, owedSince)
			}
		}
	})
}

func TestS7AnyOrderLossAndRepetitionGivesTheSameState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var log []event.Event
		versions, want := map[string]int64{}, newState()
		for i, device := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 20).Draw(t, "devices") {
			versions[device]++
			e := statusEvent(int64(i+1), device, versions[device])
			if rapid.IntRange(0, 3).Draw(t, "removed") == 0 {
				e.Type = event.DeviceRemoved
			}
			log = append(log, e)
			want.apply(e)
		}
		core := liveCore()
		var applied []event.Event
		var receive func([]byte)
		receive = func(message []byte) {
			step := core.Receive(1, message, 0)
			applied = append(applied, step.Applied...)
			for _, request := range sent(step, wire.TypeReplay) {
				after := int64(request["seq"].(float64))
				upTo := rapid.Int64Range(after+1, int64(len(log))).Draw(t, "head")
				receive(encode(wire.ReplayResponse{Type: wire.TypeReplayResponse, After: after, Seq: upTo, Done: true, Events: raws(log[after:upTo]...)}))
			}
		}
		for _, first := range rapid.SliceOf(rapid.IntRange(0, len(log)-1)).Draw(t, "frames") {
			receive(liveFrame(log[first:rapid.IntRange(first+1, len(log)).Draw(t, "end")]...))
		}
		for range log {
			receive(heartbeat(int64(len(log)), 0))
		}
		if !reflect.DeepEqual(applied, log) || !reflect.DeepEqual(core.State(), want.events()) {
			t.Fatalf("applied %s\nwant %s", encode(applied), encode(log))
		}
	})
}

func TestS4AClientRemembersABoundedNumberOfIDs(t *testing.T) {
	core := liveCore()
	for seq := int64(1); seq <= maxSeenIDs+10; seq++ {
		core.Receive(1, liveFrame(statusEvent(seq, "a", seq)), 0)
	}
	core.Receive(1, liveFrame(statusEvent(10, "a", 10), statusEvent(11, "a", 11)), 0)
	if got := len(core.state.seen.has); got != maxSeenIDs || core.Counts() != (Counts{Duplicates: 1, Late: 1}) {
		t.Fatalf("%d ids held, counts %+v", got, core.Counts())
	}
}

func TestD7CountsAreReportedOnce(t *testing.T) {
	core := liveCore()
	for range 3 {
		core.Receive(1, liveFrame(statusEvent(1, "a", 1)), 0)
	}
	if got := sent(core.Tick(statsEvery), wire.TypeStats); len(got) != 1 || got[0]["duplicates"] != 2.0 {
		t.Fatalf("first stats: %v", got)
	}
	core.Receive(1, liveFrame(statusEvent(3, "a", 3)), statsEvery)
	if got := sent(core.Tick(2*statsEvery), wire.TypeStats); len(got) != 1 || got[0]["duplicates"] != 0.0 || got[0]["gaps"] != 1.0 {
		t.Fatalf("second stats: %v", got)
	}
}

func TestS13ALostAnswerIsAskedForAgain(t *testing.T) {
	core := &Core{}
	core.Receive(1, []byte(welcomeText), 0)
	var asked []time.Duration
	for now := time.Second; now < 2*answerTimeout; now += time.Second {
		core.Receive(1, heartbeat(0, now), now)
		if len(sent(core.Tick(now), wire.TypeSnapshot)) > 0 {
			asked = append(asked, now)
		}
	}
	if !slices.Equal(asked, []time.Duration{answerTimeout}) {
		t.Fatalf("asked again at %v", asked)
	}
}

func TestT1LeasesSurviveADayOfDrift(t *testing.T) {
	core := liveCore()
	var now, clock time.Duration
	for now < 24*time.Hour {
		now += time.Minute
		clock += time.Minute - 6*time.Millisecond
		core.Receive(1, heartbeat(0, clock), now)
	}
	core.Receive(1, leaseFrame(clock, clock+3*time.Second, "ana"), now)
	if len(core.Leases(now+2*time.Second)) != 1 || len(core.Leases(now+3*time.Second)) != 0 || core.Status(now) != Live {
		t.Fatalf("the estimate is off by %s", core.session.clock.at(now)-clock)
	}
}

func TestT2TheLeaseTableIsBoundedAndForgets(t *testing.T) {
	core := liveCore()
	for i := range maxLeases + 10 {
		core.Receive(1, leaseFrame(time.Second, 4*time.Second, fmt.Sprint(i)), time.Second)
	}
	if got := len(core.Leases(time.Second)); got != maxLeases {
		t.Fatalf("%d leases held", got)
	}
	core.Receive(1, heartbeat(0, 2*overtakeWindow), 2*overtakeWindow)
	if got := len(core.session.leases.table); got != 0 {
		t.Fatalf("%d ended leases kept", got)
	}
}

func TestS7ANoteThatAHubRemovesLeavesTheState(t *testing.T) {
	core := liveCore()
	saved := event.Event{ID: "A-1", Seq: 1, Type: event.NoteSaved, Entity: "note/shop:site", Version: 1, Data: encode(event.Note{})}
	removed := event.Event{ID: "A-2", Seq: 2, Type: "note.removed", Entity: saved.Entity, Version: 2, Data: saved.Data}
	if step := core.Receive(1, liveFrame(saved, removed), 0); len(step.Applied) != 2 || len(core.State()) != 0 {
		t.Fatalf("applied %d events, and holds %s", len(step.Applied), encode(core.State()))
	}
}

func TestAHubsSiteEventsAreApplied(t *testing.T) {
	core := liveCore()
	up := event.Event{ID: "A-1", Seq: 1, Type: "site.status", Entity: "site/shop", Version: 1, Data: []byte(`{"id":"shop","state":"online"}`)}
	core.Receive(1, liveFrame(up), 0)
	if state := core.State(); len(state) != 1 || state[0].Type != SiteStatus {
		t.Fatalf("holds %s", encode(state))
	}
	removed := event.Event{ID: "A-2", Seq: 2, Type: "site.removed", Entity: up.Entity, Version: 2, Data: up.Data}
	if step := core.Receive(1, liveFrame(removed), 0); len(step.Applied) != 1 || len(core.State()) != 0 {
		t.Fatalf("applied %d events, and holds %s", len(step.Applied), encode(core.State()))
	}
}
