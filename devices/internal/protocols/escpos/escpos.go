// Package escpos asks a receipt printer with ESC/POS's real-time status query, DLE EOT.
package escpos

import (
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/stream"
)

// Protocol is the row for escpos://HOST[:9100].
func Protocol() devices.Protocol {
	return devices.Protocol{
		Scheme:   "escpos",
		Usage:    "escpos://HOST[:9100]",
		Summary:  "Receipt printers that speak ESC/POS: paper, cover, cutter",
		Kind:     devices.Printer,
		Interval: 30 * time.Second,
		Options:  stream.SerialOptions(),
		Open: func(target devices.Target) (devices.Driver, error) {
			return stream.Open(target, 9100, new(printer).ask)
		},
	}
}

const (
	statusQuery   = "\x10\x04" // DLE EOT n
	identityQuery = "\x1d\x49" // GS I n

	// Some clones repeat their previous answer before the new one, or without end. So the answer is the last
	// status byte before the line goes quiet, or before settle is over.
	quiet  = 40 * time.Millisecond
	settle = 150 * time.Millisecond
	// brief is the wait for a reply that will probably not come.
	brief = 300 * time.Millisecond
	// maxNoise allows for a few bytes left over from the till. Any text has more, among its lookalike status bytes.
	maxNoise = 4
)

type printer struct {
	identified bool
	info       map[string]string
	// plain is the last status, if it came as exactly one byte for each query.
	plain *status
	// ignored marks the queries that went unanswered beside others that did not.
	ignored [4]bool
}

func (p *printer) ask(conn *stream.Conn) devices.Reading {
	if conn.FirstContact || conn.Recheck {
		p.ignored = [4]bool{}
	}
	x := exchange{conn: conn, ignored: &p.ignored}
	if p.plain != nil && !conn.FirstContact && x.repeats(*p.plain) {
		reading := p.plain.reading()
		reading.Info = p.info
		return reading
	}
	before := x.received
	status, answered, ok := x.status()
	if p.plain = nil; !ok {
		return conn.NoReply()
	}
	if answered == len(status) && x.received-before == len(status) && x.automatic == nil {
		p.plain = &status
	}
	reading := status.reading()
	p.identified = p.identified && !conn.FirstContact
	// GS I waits in the print buffer, so only a healthy printer is asked, and only once.
	if !p.identified && reading.State == devices.Online && answered == len(status) {
		p.identified, p.info = true, x.identity()
	}
	reading.Info = p.info
	return reading
}

type exchange struct {
	conn *stream.Conn
	splitter
	unanswered int
	ignored    *[4]bool
}

// repeats is the usual probe: a printer that answered plainly does so again, with the same bytes. It waits for no
// quiet, so the till gets its printer back in milliseconds. Any difference is left to the careful exchange.
func (x *exchange) repeats(last status) bool {
	for i, want := range last {
		x.conn.Send(statusQuery + string(rune(i+1)))
		x.read(time.Now().Add(x.conn.Patience(4)))
		probe.TraceBytes(x.conn.Context(), "received", x.takeTranscript())
		if x.statusBytes <= i {
			x.unanswered++
			return false
		}
		if x.received != i+1 || x.last != want {
			return false
		}
	}
	return true
}

func (x *exchange) status() (result status, answered int, ok bool) {
	x.feed(x.conn.Unasked())
	probe.TraceBytes(x.conn.Context(), "unasked", x.takeTranscript())
	leftOver := x.noise
	x.noise = 0
	for i := range result {
		noise := x.noise
		b, came := x.confirmed(i)
		x.ignored[i] = !came
		if x.noise > maxNoise || !came && x.noise > noise {
			return result, 0, false
		}
		if came {
			result[i] = b
			answered++
		}
	}
	if x.automatic != nil {
		result.merge(*x.automatic)
	}
	clean := leftOver+x.noise+len(x.frame) == 0
	return result, answered, answered >= 3 || clean && (answered > 0 || x.automatic != nil)
}

// confirmed guards against a slipped reply: an answer does not name its query, and a healthy one to the first
// means "cover open" to the second. So for each query still unanswered, one answer is passed over.
func (x *exchange) confirmed(i int) (b byte, came bool) {
	for range x.unanswered + 1 {
		if b, came = x.query(i); !came {
			x.unanswered++
			break
		}
	}
	return b, came
}

func (x *exchange) query(i int) (b byte, came bool) {
	defer func() { probe.TraceBytes(x.conn.Context(), "received", x.takeTranscript()) }()
	wait := x.conn.Patience(4)
	if x.ignored[i] || x.unanswered > 0 && x.statusBytes == 0 {
		wait = min(wait, x.conn.Glance())
	}
	before := x.statusBytes
	x.conn.Send(statusQuery + string(rune(i+1)))
	for until := time.Now().Add(wait); x.statusBytes == before; {
		if !x.read(until) {
			return 0, false
		}
	}
	for end := time.Now().Add(min(settle, wait)); time.Now().Before(end); {
		if !x.read(time.Now().Add(min(quiet, wait))) {
			break
		}
	}
	return x.last, true
}

func (x *exchange) read(until time.Time) bool {
	piece := x.conn.Read(until)
	x.feed(piece)
	return piece != nil && x.noise <= maxNoise
}

func (x *exchange) identity() map[string]string {
	info := map[string]string{}
	for _, field := range []struct{ key, n string }{{"model", "C"}, {"maker", "B"}, {"firmware", "A"}, {"serial", "D"}} {
		x.text = nil
		x.conn.Send(identityQuery + field.n)
		for until := time.Now().Add(brief); x.text == nil; {
			if !x.read(until) {
				return probe.Info(info)
			}
		}
		probe.TraceBytes(x.conn.Context(), "received", x.takeTranscript())
		info[field.key] = *x.text
	}
	return probe.Info(info)
}
