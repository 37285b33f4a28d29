package client

import (
	"cmp"
	"slices"
	"time"

	"siterelay/rtc/wire"
)

const (
	// estimateWindow is how long a sample of the gateway's clock counts, at least. Two clocks drift
	// apart by seconds a day, so the best sample ever would in time hide every lease.
	estimateWindow = 5 * time.Minute
	// maxLeases bounds the table. A new pair of room and actor past it is dropped.
	maxLeases = 4096
	// overtakeWindow is how long an ended lease is kept, to refuse a frame that it overtook.
	overtakeWindow = time.Minute
)

// gatewayClock estimates the gateway's clock. Delay only makes a sample too low, so the highest is best.
type gatewayClock struct {
	// offset is the highest sample of this window, and earlier that of the window before.
	offset, earlier time.Duration
	windowStart     time.Duration
}

func newGatewayClock(clock int64, now time.Duration) gatewayClock {
	offset := millis(clock) - now
	return gatewayClock{offset: offset, earlier: offset, windowStart: now}
}

func (g *gatewayClock) sample(clock int64, now time.Duration) {
	offset := millis(clock) - now
	if now-g.windowStart >= estimateWindow {
		g.earlier = g.offset
		g.offset = offset
		g.windowStart = now
	}
	g.offset = max(g.offset, offset)
}

func (g *gatewayClock) at(now time.Duration) time.Duration { return now + max(g.offset, g.earlier) }

func millis(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }

type leaseKey struct{ room, actor string }

// lease has the clock of the frame that it came in, and its end. Both are on the gateway's clock.
type lease struct{ frame, expires int64 }

// leases keeps, for each room and actor, the lease from the newest frame.
type leases struct {
	table map[leaseKey]lease
	// sweptThrough is the newest frame of any lease that was swept. A frame up to it may have been overtaken.
	sweptThrough int64
}

func newLeases() leases { return leases{table: map[leaseKey]lease{}, sweptThrough: -1} }

func (l *leases) receive(frame wire.Leases) {
	if frame.Clock <= l.sweptThrough {
		return
	}
	for _, next := range frame.Leases {
		who := leaseKey{next.Room, next.Actor}
		held, known := l.table[who]
		overtaken := known && frame.Clock <= held.frame
		full := !known && len(l.table) >= maxLeases
		if next.Room == "" || next.Actor == "" || overtaken || full {
			continue
		}
		l.table[who] = lease{frame: frame.Clock, expires: next.Expires}
	}
}

// sweep forgets the leases that ended more than overtakeWindow ago.
func (l *leases) sweep(clock time.Duration) {
	for who, held := range l.table {
		if millis(max(held.frame, held.expires))+overtakeWindow < clock {
			l.sweptThrough = max(l.sweptThrough, held.frame)
			delete(l.table, who)
		}
	}
}

func (l *leases) shown(clock time.Duration) []wire.Lease {
	var shown []wire.Lease
	for who, held := range l.table {
		if held.expires > held.frame && millis(held.expires) > clock {
			shown = append(shown, wire.Lease{Room: who.room, Actor: who.actor, Expires: held.expires})
		}
	}
	slices.SortFunc(shown, func(a, b wire.Lease) int {
		return cmp.Or(cmp.Compare(a.Room, b.Room), cmp.Compare(a.Actor, b.Actor))
	})
	return shown
}
