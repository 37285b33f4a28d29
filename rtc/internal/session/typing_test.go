package session

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/relay"
	"siterelay/relay/tokens"
	"siterelay/rtc/wire"
)

// takeLeases waits until a frame may be sent, and gives each lease as "actor@room" with the whole seconds that it has left.
func (p *peer) takeLeases() string {
	advance(310 * time.Millisecond)
	var words []string
	for _, frame := range p.leases.take(wire.TypeLeases) {
		for _, l := range frame.Leases {
			words = append(words, fmt.Sprintf("%s@%s+%d", l.Actor, l.Room, max(0, l.Expires-frame.Clock+999)/1000))
		}
	}
	return strings.Join(words, " ")
}

func TestT1LeaseExpiresWithNoStopMessage(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
		ana, ben := g.live("ana"), g.live("ben")
		ana.sendTyping("site", true)
		equal(t, "ben", ben.takeLeases(), "ana@site+3")
		equal(t, "ana herself", ana.takeLeases(), "")
		advance(time.Second)
		equal(t, "one who joins meanwhile", g.live("cy").takeLeases(), "ana@site+2")
		advance(2 * time.Second)
		equal(t, "ben after expiry", ben.takeLeases(), "")
		equal(t, "one who joins after expiry", g.live("di").takeLeases(), "")
	})
}

func TestT2TypingIsNeverStoredAndOvertakenMessagesAreDropped(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
		ana, ben := g.live("ana"), g.live("ben")
		ana.sendTyping("site", true)
		ben.takeLeases()
		ana.n--
		ana.sendTyping("site", false)
		equal(t, "a stop that repeats an n", ben.takeLeases(), "")
		ana.n = 5
		ana.sendTyping("site", false)
		ana.n = 2
		ana.sendTyping("site", true)
		equal(t, "ben", ben.takeLeases(), "ana@site+0")
		equal(t, "events", g.relay.Head().Seq, 0)
		equal(t, "on the status channel", len(ana.out.take(wire.TypeResult, wire.TypeEvents, wire.TypeLeases)), 0)
	})
}

func TestT3TwoTabsAreOneIndicator(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
		first, second, ben := g.live("ana"), g.live("ana"), g.live("ben")
		for range 5 {
			first.sendTyping("site", true)
			second.sendTyping("site", true)
		}
		equal(t, "both type", ben.takeLeases(), "ana@site+3")
		equal(t, "her other tab", second.takeLeases(), "")
		first.sendTyping("site", false)
		equal(t, "one stops", ben.takeLeases(), "")
		second.Close(Gone, "")
		equal(t, "the other closes", ben.takeLeases(), "ana@site+0")
	})
}

func TestT4FloodIsBoundedAndNeverClosesAConnection(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
		g.emit(200, 200)
		ben := g.live("ben")
		var flooders []*peer
		for i := range 10 {
			flooders = append(flooders, g.live(fmt.Sprint("flooder-", i)))
		}
		for tick := range 200 {
			for _, p := range flooders {
				for i := range 20 {
					p.sendTyping(fmt.Sprint("d", (tick+i*10)%200), true)
					p.write(`{"type":"typing","room":"site"}`)
				}
			}
			synctest.Wait() // or a frame that is due now may meet the change, and give way to it
			g.emit(1, 1)
			advance(10 * time.Millisecond)
		}
		frames := ben.leases.take(wire.TypeLeases)
		equal(t, "frames in 2 s", len(frames), 9)
		for i, frame := range frames {
			equal(t, "one packet, on a rising clock", frame.size <= 1000 && (i == 0 || frame.Clock >= frames[i-1].Clock+250), true)
		}
		equal(t, "status", contiguous(t, 200, ben.follow()), 400)
		equal(t, "flooder", fmt.Sprint(flooders[0].Closed(), flooders[0].Info().TypingDropped > 7900), "true")
	})
}

func TestTypingThatIsNotAllowedIsDropped(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
		ana, viewer, ben := g.live("ana"), g.connect("eve", tokens.Viewer), g.live("ben")
		viewer.sendTyping("site", true)
		ana.sendTyping("no-such-room", true)
		for _, bad := range []string{`junk`, `{"type":"typing","room":"site","active":true}`, `{"type":"ack","room":"site","active":true,"n":9}`} {
			ana.ReceiveTyping([]byte(bad))
		}
		equal(t, "ben", ben.takeLeases(), "")
		equal(t, "ana", fmt.Sprint(ana.Closed(), ana.Info().TypingDropped), "4")
	})
}

func TestT5TypingWaitsForStatus(t *testing.T) {
	t.Parallel()
	for name, congest := range map[string]func(*peer){
		"status is buffered": func(p *peer) { p.out.set(true, statusBacklog+1) },
		"typing is buffered": func(p *peer) { p.leases.set(true, 1) },
		"events wait for acks": func(p *peer) {
			p.g.emit(2*windowEvents, 1)
		},
		"catching up": func(p *peer) {
			p.g.emit(2*windowEvents, 1)
			p.write(`{"type":"replay","since":0}`)
		},
	} {
		withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
			ana, ben := g.live("ana"), g.live("ben")
			congest(ben)
			ben.out.take()
			ana.sendTyping("site", true)
			equal(t, name, ben.takeLeases(), "")
			equal(t, "counted", ben.Info().TypingDropped > 0, true)
			advance(3 * time.Second)
			ben.out.set(false, 0)
			ben.leases.set(false, 0)
			ben.ack(1 << 40)
			ben.follow()
			equal(t, "what expired meanwhile", ben.takeLeases(), "")
			ana.sendTyping("site", true)
			equal(t, "afterwards", ben.takeLeases(), "ana@site+3")
		})
	}
}

func TestT6SwitchAndSamplingLeaveStatusAlone(t *testing.T) {
	t.Parallel()
	withGateway(t, relay.Options{}, Options{}, func(g *gateway) {
		ana, ben := g.live("ana"), g.live("ben")
		g.SetTyping(Typing{Lease: time.Minute, SampleRate: 1})
		equal(t, "told at once", ben.out.take(wire.TypeHeartbeat)[0].Typing, false)
		ana.sendTyping("site", true)
		g.emit(1, 1)
		equal(t, "status", contiguous(t, 0, ben.follow()), 1)

		g.SetTyping(Typing{Enabled: true, Lease: time.Minute, SampleRate: 0.5})
		equal(t, "what was typed while off", ben.takeLeases(), "")
		var in, out []*peer
		for i := range 100 {
			p := g.connect(fmt.Sprint("p", i), tokens.Operator)
			p.write(`{"type":"snapshot"}`)
			if p.out.take(wire.TypeWelcome)[0].Typing {
				in = append(in, p)
			} else {
				out = append(out, p)
			}
		}
		equal(t, "about half take part", len(in) > 15 && len(out) > 15, true)
		out[0].sendTyping("site", true)
		in[0].sendTyping("d0", true)
		equal(t, "inbound", in[1].takeLeases(), in[0].client.Actor+"@d0+60")
		equal(t, "outbound", out[1].takeLeases(), "")
	})
}
