package simulation

import (
	"encoding/json"
	"math"
	"time"

	"siterelay/relay/tokens"
	"siterelay/rtc/wire"
)

type leaseKey struct{ room, actor string }

type hint struct{ frame, expires int64 }

// hints is what one connection has told a client about typing.
type hints struct {
	newest map[leaseKey]hint
	// leastDelay is that of the quickest welcome or heartbeat. No client can know the gateway's clock any better.
	leastDelay time.Duration
}

func newHints() hints { return hints{newest: map[leaseKey]hint{}, leastDelay: math.MaxInt64} }

func millis(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }

func (w *world) typing(d *dashboard, room string, active bool) {
	if message := d.core.Typing(room, active); message != nil {
		w.logf("client %d sends %s", d.number, message)
		w.sendUp(d.current, message, true)
	}
}

// noteTyping records a keystroke as it reaches the gateway.
func (w *world) noteTyping(l *link, data []byte) {
	var message wire.Typing
	w.must(json.Unmarshal(data, &message))
	if message.Active && l.dashboard.who.Scope.Role != tokens.Viewer {
		l.gateway.typed[leaseKey{message.Room, l.dashboard.who.Actor}] = w.now()
	}
}

// noteHints records a message as it reaches the client.
func (w *world) noteHints(d *dashboard, kind string, clock int64, leases []wire.Lease) {
	gatewayClock := w.now() - d.current.gateway.started
	if kind == wire.TypeWelcome || kind == wire.TypeHeartbeat {
		d.hints.leastDelay = min(d.hints.leastDelay, gatewayClock-millis(clock))
	}
	for _, lease := range leases {
		who := leaseKey{lease.Room, lease.Actor}
		if lease.Expires > clock && millis(lease.Expires) <= gatewayClock {
			w.happened["lease arrived expired"]++
		}
		if held, known := d.hints.newest[who]; !known || clock > held.frame {
			d.hints.newest[who] = hint{clock, lease.Expires}
		} else if clock < held.frame {
			w.happened["lease overtaken"]++
		}
	}
}

func (w *world) checkLeases(d *dashboard) {
	for _, lease := range d.core.Leases(w.now() + d.clockOffset) {
		w.happened["lease shown"]++
		g := d.current.gateway
		who := leaseKey{lease.Room, lease.Actor}
		expires := g.started + millis(lease.Expires)
		newest := d.hints.newest[who]
		typed, did := g.typed[who]
		switch {
		case expires <= w.now()-d.hints.leastDelay:
			w.failf("T2: client %d shows %+v, which expired at %s", d.number, lease, expires)
		case newest.expires != lease.Expires, newest.expires <= newest.frame:
			w.failf("T2: client %d shows %+v, but its newest frame said %+v", d.number, lease, newest)
		case !did || expires > typed+leaseLength:
			w.failf("T1: client %d shows %+v, but no operator typed that late", d.number, lease)
		case lease.Actor == d.who.Actor:
			w.failf("T3: client %d shows its own typing", d.number)
		}
	}
}
