package session

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/tokens"
	"siterelay/rtc/wire"
)

func TestGatewaySpeaksFirstThenWaitsToBeAsked(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
		g.emit(3, 1)
		p := g.connect("ana", tokens.Viewer)
		g.emit(1, 1)
		advance(time.Hour)
		got := p.out.take(wire.TypeWelcome, wire.TypeHeartbeat, wire.TypeEvents, wire.TypeClosing)
		equal(t, "welcome", fmt.Sprint(got[0].Type, got[0].Seq, got[0].Epoch), fmt.Sprint("welcome", 3, g.relay.Head().Epoch))
		equal(t, "one heartbeat every 2 s, and no end", len(got), 1801)
		equal(t, "heartbeat", fmt.Sprint(got[1800].Seq, got[1800].Clock), "0 3600000")
	})
}

func TestSnapshotIsPagedAndLiveEventsFollowIt(t *testing.T) {
	t.Parallel()
	for _, compress := range []bool{false, true} {
		withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
			g.emit(1000, 500)
			p := g.connect("ana", tokens.Viewer)
			p.out.set(true, highWater-1)
			p.write(`{"type":"snapshot","req":7,"compress":%v}`, compress)
			pages := p.out.take(wire.TypeSnapshot)
			equal(t, "pages while the pipe is full", len(pages), 1)
			g.emit(200, 1)
			p.out.set(false, 0)
			p.Wake()
			pages = append(pages, p.follow()...)
			entities := 0
			for i := 0; entities < 500; i++ {
				page := pages[0]
				pages = pages[1:]
				entities += len(page.Events)
				equal(t, "page", fmt.Sprint(page.Page, page.Req, page.Seq, page.Reason, page.Done, page.size < 17<<10),
					fmt.Sprint(i, "7", 1000, "requested", entities == 500, true))
			}
			equal(t, "live", contiguous(t, 1000, pages), 1200)
			equal(t, "deflated", pages[0].binary, compress)
		})
	}
}

func TestS8ReplayIsWholeAndMarked(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
		g.emit(10, 1)
		cursor := g.relay.Head()
		advance(time.Second)
		g.emit(9000, 7) // more than the ring holds
		p := g.connect("ana", tokens.Viewer)
		p.write(`{"type":"replay","epoch":%q,"seq":%d,"req":1}`, cursor.Epoch, cursor.Seq)
		frames := p.out.take(wire.TypeReplayResponse)
		g.emit(5, 1)
		p.ack(frames[len(frames)-1].Seq)
		frames = append(frames, p.follow()...)
		equal(t, "end", contiguous(t, 10, frames), 9015)
		for _, f := range frames[:len(frames)-1] {
			equal(t, "page", fmt.Sprint(f.Type, f.Req, f.Count, f.From, f.To, f.Done),
				fmt.Sprint("replay_response", "1", len(f.Events), f.Events[0].At, f.Events[f.Count-1].At, f.Seq == 9010))
		}
		p.write(`{"type":"replay","epoch":%q,"seq":9015}`, cursor.Epoch)
		empty := p.follow()
		equal(t, "empty replay", fmt.Sprint(len(empty), empty[0].Done, empty[0].Seq, empty[0].Events != nil), "1 true 9015 true")
	})
}

func TestS8ReplayThatCannotBeWholeIsASnapshot(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{KeepEvents: 100}, Options{MaxLag: 50}, func(g *gateway) {
		g.emit(200, 1)
		epoch := g.relay.Head().Epoch
		p := g.connect("ana", tokens.Viewer)
		for request, want := range map[string]string{
			`"epoch":"other","seq":199`: "snapshot unknown_cursor", `"epoch":"E","seq":201`: "snapshot unknown_cursor",
			`"epoch":"E","seq":99`: "snapshot trimmed", `"epoch":"E","seq":149`: "snapshot lagged",
			`"epoch":"E","seq":150`: "replay_response ", `"since":0`: "snapshot trimmed",
		} {
			p.write(`{"type":"replay",%s}`, strings.Replace(request, "E", epoch, 1))
			first := p.follow()[0]
			equal(t, request, first.Type+" "+first.Reason, want)
		}
	})
}

func TestS8LogTrimmedDuringAReplayEndsInASnapshot(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{KeepEvents: 6000}, Options{}, func(g *gateway) {
		g.emit(6000, 3)
		p := g.connect("ana", tokens.Viewer)
		p.write(`{"type":"replay","epoch":%q,"seq":0}`, g.relay.Head().Epoch)
		sent := contiguous(t, 0, p.out.take(wire.TypeReplayResponse))
		g.emit(5500, 3)
		p.ack(sent)
		got := p.follow()
		equal(t, "then", fmt.Sprint(len(got), got[0].Reason, got[0].Seq, got[0].Done), fmt.Sprint(1, "trimmed", 11500, true))
	})
}

func TestS15ReplayByTimeIsNotCutShortByMaxLag(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{MaxLag: 100}, func(g *gateway) {
		g.emit(5, 1)
		advance(time.Second)
		since := g.relay.Now().UnixMilli()
		g.emit(1000, 1)
		p := g.connect("bot", tokens.Viewer)
		p.write(`{"type":"replay","since":%d}`, since)
		equal(t, "end", contiguous(t, 5, p.follow()), 1005)
	})
}

func TestS12ClientThatStopsAckingIsClosedWithItsCursor(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{MaxLag: 5000}, func(g *gateway) {
		g.emit(3, 1)
		frozen, healthy := g.live("frozen"), g.live("healthy")
		advance(time.Hour) // idle, so it owes nothing
		var frames []message
		for range 12 {
			g.emit(1000, 10)
			frames = append(frames, healthy.follow()...)
			frozen.ack(3)
			advance(2 * time.Second)
		}
		equal(t, "the other client", contiguous(t, 3, frames), 12003)
		info := frozen.Info()
		equal(t, "info", fmt.Sprint(info.Cursor, info.Lag, info.OldestUnackedMS/1000), "3 12000 24")
		if sent := contiguous(t, 3, frozen.out.take(wire.TypeEvents, wire.TypeSnapshot)); sent > windowEvents+200 {
			t.Fatalf("%d events went unacknowledged", sent)
		}
		advance(6 * time.Second)
		closing := frozen.out.take(wire.TypeClosing)[0]
		equal(t, "closing", fmt.Sprint(closing.Reason, closing.Retry, closing.Seq), "slow_consumertrue 3")
		equal(t, "resumable", g.relay.Resumable(event.Cursor{Epoch: closing.Epoch, Seq: closing.Seq}), nil)
		equal(t, "the other client", healthy.Closed(), "")
	})
}

func TestS12UnacknowledgedBytesAreBounded(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
		p := g.live("ana")
		reports := make([]relay.Report, 500)
		for i := range reports {
			reports[i] = relay.Report{Device: "a", State: "online", Detail: fmt.Sprint(i, strings.Repeat("x", 7000))}
		}
		_, err := g.relay.Report(g.ctx, reports)
		equal(t, "report", err, nil)
		equal(t, "events sent", contiguous(t, 0, p.out.take(wire.TypeEvents)) < 160, true)
	})
}

func TestS12ClientThatLagsButAcksGetsASnapshot(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{MaxLag: 500}, func(g *gateway) {
		p := g.live("ana")
		g.emit(3000, 10)
		equal(t, "snapshots before an ack", len(p.out.take(wire.TypeSnapshot)), 0)
		p.ack(20)
		got := p.out.take(wire.TypeSnapshot, wire.TypeEvents)
		equal(t, "after one", fmt.Sprint(len(got), got[0].Reason, got[0].Seq), fmt.Sprint(1, "lagged", 3000))
		g.emit(10, 10)
		p.ack(40) // still working through what came before the snapshot
		equal(t, "then live", contiguous(t, 3000, p.out.take(wire.TypeSnapshot, wire.TypeEvents)), 3010)
	})
}

func TestS12StuckClientThatKeepsAskingCostsNoMemory(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
		g.emit(3000, 3000)
		p := g.connect("ana", tokens.Viewer)
		p.out.set(true, 0)
		for range 299 {
			p.write(`{"type":"snapshot"}`)
			advance(100 * time.Millisecond)
		}
		equal(t, "buffered is bounded", p.out.Buffered() < highWater+2*pageBytes, true)
		equal(t, "before the time-out", p.Closed(), "")
		advance(time.Second)
		equal(t, "after it", p.Closed(), wire.SlowConsumer)
	})
}

func TestSlowLinkMayTakeLongOverASnapshot(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{StallTimeout: 5 * time.Second}, func(g *gateway) {
		g.emit(3000, 3000)
		p := g.connect("ana", tokens.Viewer)
		p.out.set(true, 0)
		p.write(`{"type":"snapshot"}`)
		advance(time.Second)
		for p.out.Buffered() > 0 {
			p.out.set(true, max(0, p.out.Buffered()-10_000))
			p.Wake()
			advance(time.Second)
		}
		pages := p.out.take(wire.TypeSnapshot)
		equal(t, "done", fmt.Sprint(pages[len(pages)-1].Done, p.Closed()), "true")
	})
}

func TestLoneEventGetsTwoFollowUpsOnlyWhileItIsInFlight(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{FollowUps: true}, func(g *gateway) {
		p := g.live("ana")
		for blocked, want := range map[bool]int{true: 2, false: 0} {
			p.out.set(blocked, 0)
			g.emit(1, 1)
			advance(100 * time.Millisecond)
			equal(t, "follow-ups", len(p.out.take(wire.TypeHeartbeat)), want)
		}
	})
}

func TestD8TroubleIsToldAtOnce(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
		p := g.live("ana")
		g.relay.SetNotice(relay.Notice{Code: "test", Message: "Trouble.", Stale: true})
		equal(t, "notice", p.out.take(wire.TypeHeartbeat)[0].Notices[0].Stale, true)
		g.relay.SetNotice(relay.Notice{Code: "test"})
		equal(t, "cleared", len(p.out.take(wire.TypeHeartbeat)[0].Notices), 0)
	})
}
