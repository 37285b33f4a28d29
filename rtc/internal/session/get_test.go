package session

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"siterelay/relay"
	"siterelay/rtc/wire"
)

// awkward has characters of every length, and some that JSON escapes.
const awkward = "a\u00e9\u20ac\U0001f9fe\x01\"\n"

// answerAwkwardly answers a path that is a number with so many copies of awkward, and hangs on any other.
func answerAwkwardly(ctx context.Context, path string) Reply {
	copies, err := strconv.Atoi(path)
	if err != nil {
		<-ctx.Done()
	}
	return Reply{Status: http.StatusOK, Body: []byte(strings.Repeat(awkward, copies))}
}

func withGets(t *testing.T, test func(*gateway)) {
	withGateway(t, relay.Options{}, Options{MessagesPerSecond: 10}, func(g *gateway) {
		g.get = answerAwkwardly
		test(g)
	})
}

func (p *peer) get(id int, path any) { p.write(`{"type":"get","id":%d,"path":"%v"}`, id, path) }

// statuses gives the status of each answer that has begun since the last look.
func (p *peer) statuses() (list string) {
	for _, m := range p.out.take(wire.TypeGetResponse) {
		if m.Page == 0 {
			list += fmt.Sprint(m.ID, ":", m.Status, " ")
		}
	}
	return list
}

func TestAnAnswerComesWholeAndNeverHoldsUpStatus(t *testing.T) {
	t.Parallel()
	withGets(t, func(g *gateway) {
		p := g.live("ana")
		p.get(1, 50_000)
		var body strings.Builder
		for done := false; !done; {
			g.emit(1, 1)
			var ahead, events int
			var last message
			for _, m := range p.out.take(wire.TypeGetResponse, wire.TypeEvents) {
				if m.Type == wire.TypeEvents {
					events++
					continue
				}
				equal(t, "sent within the window", ahead < replyWindow, true)
				body.WriteString(m.Body)
				ahead += m.size
				last = m
				done = m.Done
			}
			equal(t, "live frames while pages wait", events, 1)
			p.ack(g.relay.Head().Seq)
			p.write(`{"type":"get_ack","id":1,"page":%d}`, last.Page)
			equal(t, "closed", p.Closed(), "")
		}
		equal(t, "body", body.String() == strings.Repeat(awkward, 50_000), true)
		equal(t, "bytes held", g.replyBytes.Load(), 0)
	})
}

func TestAnAnswerWaitsForAFullPipe(t *testing.T) {
	t.Parallel()
	withGets(t, func(g *gateway) {
		p := g.live("ana")
		p.out.set(false, LowWater+1)
		p.get(1, 1)
		equal(t, "answers", p.statuses(), "")
		p.out.set(false, LowWater)
		p.Wake()
		equal(t, "answers", p.statuses(), "1:200 ")
	})
}

func TestGetsAreBoundedInNumberLengthAndTime(t *testing.T) {
	t.Parallel()
	withGets(t, func(g *gateway) {
		p := g.live("ana")
		p.get(1, strings.Repeat("x", maxGetPath+1))
		p.get(2, "hang")
		p.get(2, "hang")
		p.get(3, "hang")
		p.get(4, "hang")
		p.get(5, 50_000) // never acknowledged
		equal(t, "answers", p.statuses(), "1:414 5:200 ")
		p.get(6, 1)
		equal(t, "one too many", p.statuses(), "6:429 ")
		advance(59 * time.Second)
		equal(t, "heartbeats meanwhile", len(p.out.take(wire.TypeHeartbeat)), 29)
		advance(time.Second)
		equal(t, "answers", p.statuses(), "2:504 3:504 4:504 5:504 ")
		p.get(7, 1)
		equal(t, "answers", p.statuses(), "7:200 ")
	})
}

func TestAnswersThatWaitAreBoundedForAllClients(t *testing.T) {
	t.Parallel()
	withGets(t, func(g *gateway) {
		var holders []*peer
		for range maxReplyBytes / MaxReply {
			holder := g.live("hoarder")
			holder.get(1, MaxReply/len(awkward))
			equal(t, "answers", holder.statuses(), "1:200 ")
			holders = append(holders, holder)
		}
		p := g.live("ana")
		p.get(1, 5000)
		equal(t, "a large answer", p.statuses(), "1:503 ")
		p.get(2, 500)
		equal(t, "a small answer", p.statuses(), "2:200 ")
		holders[0].Close(Gone, "")
		p.get(3, 5000)
		equal(t, "once there is room", p.statuses(), "3:200 ")
	})
}
