package simulation

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
	"time"

	"siterelay/rtc/client"
	"siterelay/rtc/internal/session"
	"siterelay/rtc/wire"
)

// faults is what the network does. It is worse than SCTP, which never loses, repeats or reorders status.
type faults struct {
	loss, repeat, overtake float64
	delay                  time.Duration
	bytesPerSecond         int
}

type packet struct {
	client.Frame
	typing    bool
	sent, due time.Duration
	// buffered is what the packet adds to the status pipe's Buffered: nothing for a copy.
	buffered int
	lost     bool
}

// pipe is a session's end of a channel. It only collects: the world draws each message's fate, in a fixed order.
type pipe struct {
	mu       sync.Mutex
	fresh    []client.Frame
	buffered int
	// sent sees each message first.
	sent func(data []byte)
}

func (p *pipe) Send(data []byte, binary bool) error {
	if p.sent != nil {
		p.sent(data)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fresh = append(p.fresh, client.Frame{Data: data, Compressed: binary})
	p.buffered += len(data)
	return nil
}

func (p *pipe) Buffered() int { return p.drain(0) }

func (p *pipe) drain(bytes int) (left int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buffered -= bytes
	return p.buffered
}

func (p *pipe) take() (fresh []client.Frame) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fresh = p.fresh
	p.fresh = nil
	return fresh
}

// lane is one direction of a link.
type lane struct {
	packets []packet
	// last is when the last ordered packet is due.
	last time.Duration
}

func (w *world) launch(l *lane, p packet) {
	f := w.faults
	p.sent = w.now()
	p.due = w.now() + w.upTo(f.delay)
	if p.typing {
		// Unordered and never resent: it may be seconds late, or lost, on a link that is otherwise sound.
		if f != (faults{}) && w.chance(0.3) {
			p.due += w.upTo(5 * time.Second)
		}
	} else {
		p.due = max(p.due, l.last)
		if f.bytesPerSecond > 0 {
			p.due += time.Duration(len(p.Data)*1000/f.bytesPerSecond) * time.Millisecond
		}
		l.last = p.due
		if w.chance(f.overtake) {
			p.due += w.upTo(3 * time.Second)
		}
	}
	p.lost = w.chance(f.loss)
	l.packets = append(l.packets, p)
	if w.chance(f.repeat) {
		p.due += w.upTo(3 * time.Second)
		p.buffered = 0
		p.lost = false
		l.packets = append(l.packets, p)
	}
}

func (l *lane) arrivals(now time.Duration) (arrived []packet) {
	slices.SortStableFunc(l.packets, func(a, b packet) int { return cmp.Compare(a.due, b.due) })
	for len(l.packets) > 0 && l.packets[0].due <= now {
		arrived = append(arrived, l.packets[0])
		l.packets = l.packets[1:]
	}
	return arrived
}

// link is one connection.
type link struct {
	number         int
	dashboard      *dashboard
	gateway        *gateway
	session        *session.Session
	status, typing pipe
	down, up       lane
	// severed means that nothing new gets on the link.
	severed bool
	// hungUp means that the client knows the link to have ended.
	hungUp bool
	// unackedSince is when an event went out with nothing having moved since, or zero.
	unackedSince time.Duration
	// violation is a rule of the typing channel that the session broke.
	violation string
}

// sever cuts the link with no word to either side. What is under way may still arrive.
func (l *link) sever(dropInFlight bool) {
	l.severed = true
	if dropInFlight {
		l.down = lane{}
		l.up = lane{}
	}
}

func (l *link) busy() bool { return len(l.down.packets)+len(l.up.packets) > 0 }

func (l *link) finished() bool { return !l.busy() && l.session.Closed() != "" }

func (w *world) openLink(d *dashboard) *link {
	g := w.gateway
	l := &link{number: d.connections, dashboard: d, gateway: g}
	l.typing.sent = func(data []byte) {
		if len(data) > 1000 || l.status.Buffered() > 16<<10 {
			l.violation = "T5: typing was sent past a backlog of status, or in more than one packet"
		}
	}
	l.session = g.group.Open(d.who, &l.status, &l.typing)
	if g.freeRunning {
		g.running.Go(func() { l.session.Run(g.ctx) })
	}
	w.links = append(w.links, l)
	return l
}

func (w *world) sendUp(l *link, message []byte, typing bool) {
	if l != nil && !l.severed {
		w.launch(&l.up, packet{Frame: client.Frame{Data: message}, typing: typing})
	}
}

func (w *world) carryUp(l *link) {
	for _, p := range l.up.arrivals(w.now()) {
		switch {
		case p.lost:
		case p.typing:
			w.noteTyping(l, p.Data)
			l.session.ReceiveTyping(p.Data)
		default:
			l.unackedSince = 0
			l.session.Receive(p.Data)
		}
	}
}

func (w *world) carryDown(l *link) {
	w.collect(l, &l.status)
	w.collect(l, &l.typing)
	for _, p := range l.down.arrivals(w.now()) {
		left := l.status.drain(p.buffered)
		if left <= session.LowWater && left+p.buffered > session.LowWater {
			l.session.Wake()
		}
		// A buffer that drains towards a snapshot's end counts as progress, so only a prompt link is held to the time-out.
		prompt := w.now()-p.sent <= 250*time.Millisecond && bytes.HasPrefix(p.Data, []byte(`{"type":"heartbeat"`))
		if l.unackedSince > 0 && !prompt {
			l.unackedSince = w.now()
		}
		if !p.lost {
			l.dashboard.inbox = append(l.dashboard.inbox, arrival{l, p.Frame, p.sent})
		}
	}
	if l.unackedSince > 0 && l.gateway.frozen {
		l.unackedSince = w.now()
	}
	switch closed := l.session.Closed(); {
	case l.violation != "":
		w.failf("%s", l.violation)
	case closed == wire.InternalError, closed == wire.ProtocolError, closed == wire.RateLimited:
		w.failf("the gateway closed a session: %s", closed)
	case closed == "" && l.unackedSince > 0 && w.now()-l.unackedSince > w.sessionOptions.StallTimeout+3*time.Second: // it looks at each heartbeat
		w.failf("S12: client %d has acknowledged nothing on connection %d since %s: %+v", l.dashboard.number, l.number, l.unackedSince, l.session.Info())
	}
}

func (w *world) collect(l *link, from *pipe) {
	for _, frame := range from.take() {
		if l.unackedSince == 0 && bytes.HasPrefix(frame.Data, []byte(`{"type":"events"`)) {
			l.unackedSince = w.now()
		}
		if l.severed {
			continue
		}
		p := packet{Frame: frame, typing: from == &l.typing}
		if !p.typing {
			p.buffered = len(frame.Data)
		} else {
			from.drain(len(frame.Data)) // it leaves the buffer when it is sent, however long it then takes
		}
		w.launch(&l.down, p)
	}
}
