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

// told waits for a frame's turn, and gives each lease as "actor@room" with the whole seconds that it has left.
func (p *peer) told() string {
	time.Sleep(310 * time.Millisecond)
	var words []string
	for _, frame := range p.leases.take(wire.TypeLeases) {
		for _, l := range frame.Leases {
			words = append(words, fmt.Sprintf("%s@%s+%d", l.Actor, l.Room, max(0, l.Expires-frame.Clock+999)/1000))
		}
	}
	return strings.Join(words, " ")
}

func TestT1LeaseExpiresWithNoStopMessage(t *testing.T) {
	inWorld(t, relay.Options{}, Options{}, func(w *world) {
		ana, ben := w.live("ana"), w.live("ben")
		ana.types("site", true)
		equal(t, "ben", ben.told(), "ana@site+3")
		equal(t, "ana herself", ana.told(), "")
		time.Sleep(time.Second)
		equal(t, "one who joins meanwhile", w.live("cy").told(), "ana@site+2")
		time.Sleep(2 * time.Second)
		equal(t, "ben after expiry", ben.told(), "")
		equal(t, "one who joins after expiry", w.live("di").told(), "")
	})
}

func TestT2TypingIsNeverStoredAndOvertakenMessagesAreDropped(t *testing.T) {
	inWorld(t, relay.Options{}, Options{}, func(w *world) {
		ana, ben := w.live("ana"), w.live("ben")
		ana.types("site", true)
		ben.told()
		ana.n--
		ana.types("site", false)
		equal(t, "a stop that repeats an n", ben.told(), "")
		ana.n = 5
		ana.types("site", false)
		ana.n = 2
		ana.types("site", true)
		equal(t, "ben", ben.told(), "ana@site+0")
		equal(t, "events", w.relay.Head().Seq, 0)
		equal(t, "on the status channel", len(ana.out.take(wire.TypeResult, wire.TypeEvents, wire.TypeLeases)), 0)
	})
}

func TestT3TwoTabsAreOneIndicator(t *testing.T) {
	inWorld(t, relay.Options{}, Options{}, func(w *world) {
		first, second, ben := w.live("ana"), w.live("ana"), w.live("ben")
		for range 5 {
			first.types("site", true)
			second.types("site", true)
		}
		equal(t, "both type", ben.told(), "ana@site+3")
		equal(t, "her other tab", second.told(), "")
		first.types("site", false)
		equal(t, "one stops", ben.told(), "")
		second.Close(Gone, "")
		equal(t, "the other closes", ben.told(), "ana@site+0")
	})
}

func TestT4FloodIsBoundedAndNeverClosesAConnection(t *testing.T) {
	inWorld(t, relay.Options{}, Options{}, func(w *world) {
		w.change(200, 200)
		ben := w.live("ben")
		var flooders []*peer
		for i := range 10 {
			flooders = append(flooders, w.live(fmt.Sprint("flooder-", i)))
		}
		for tick := range 200 {
			for _, p := range flooders {
				for i := range 20 {
					p.types(fmt.Sprint("d", (tick+i*10)%200), true)
					p.say(`{"type":"typing","room":"site"}`)
				}
			}
			synctest.Wait() // or a frame that is due now may meet the change, and give way to it
			w.change(1, 1)
			time.Sleep(10 * time.Millisecond)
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
	inWorld(t, relay.Options{}, Options{}, func(w *world) {
		ana, viewer, ben := w.live("ana"), w.connect("eve", tokens.Viewer), w.live("ben")
		viewer.types("site", true)
		ana.types("no-such-room", true)
		for _, bad := range []string{`junk`, `{"type":"typing","room":"site","active":true}`, `{"type":"ack","room":"site","active":true,"n":9}`} {
			ana.ReceiveTyping([]byte(bad))
		}
		equal(t, "ben", ben.told(), "")
		equal(t, "ana", fmt.Sprint(ana.Closed(), ana.Info().TypingDropped), "4")
	})
}

func TestT5TypingWaitsForStatus(t *testing.T) {
	for name, congest := range map[string]func(*peer){
		"status is buffered": func(p *peer) { p.out.set(true, statusBacklog+1) },
		"typing is buffered": func(p *peer) { p.leases.set(true, 1) },
		"events wait for acks": func(p *peer) {
			p.w.change(2*windowEvents, 1)
		},
		"catching up": func(p *peer) {
			p.w.change(2*windowEvents, 1)
			p.say(`{"type":"replay","since":0}`)
		},
	} {
		inWorld(t, relay.Options{}, Options{}, func(w *world) {
			ana, ben := w.live("ana"), w.live("ben")
			congest(ben)
			ben.out.take()
			ana.types("site", true)
			equal(t, name, ben.told(), "")
			equal(t, "counted", ben.Info().TypingDropped > 0, true)
			time.Sleep(3 * time.Second)
			ben.out.set(false, 0)
			ben.leases.set(false, 0)
			ben.ack(1 << 40)
			ben.follow()
			equal(t, "what expired meanwhile", ben.told(), "")
			ana.types("site", true)
			equal(t, "afterwards", ben.told(), "ana@site+3")
		})
	}
}

func TestT6SwitchAndSamplingLeaveStatusAlone(t *testing.T) {
	inWorld(t, relay.Options{}, Options{}, func(w *world) {
		ana, ben := w.live("ana"), w.live("ben")
		w.SetTyping(Typing{Lease: time.Minute, SampleRate: 1})
		equal(t, "told at once", ben.out.take(wire.TypeHeartbeat)[0].Typing, false)
		ana.types("site", true)
		w.change(1, 1)
		equal(t, "status", contiguous(t, 0, ben.follow()), 1)

		w.SetTyping(Typing{Enabled: true, Lease: time.Minute, SampleRate: 0.5})
		equal(t, "what was typed while off", ben.told(), "")
		var in, out []*peer
		for i := range 100 {
			p := w.connect(fmt.Sprint("p", i), tokens.Operator)
			if p.say(`{"type":"snapshot"}`); p.out.take(wire.TypeWelcome)[0].Typing {
				in = append(in, p)
			} else {
				out = append(out, p)
			}
		}
		equal(t, "about half take part", len(in) > 15 && len(out) > 15, true)
		out[0].types("site", true)
		in[0].types("d0", true)
		equal(t, "inbound", in[1].told(), in[0].client.Actor+"@d0+60")
		equal(t, "outbound", out[1].told(), "")
	})
}
