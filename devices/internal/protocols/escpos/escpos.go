// Package escpos asks a receipt printer with ESC/POS's real-time status query, DLE EOT.
// exchange.go sends the queries, splitter.go sorts the bytes that come back, and status.go says what they mean.
package escpos

import (
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/stream"
)

// Protocol is the escpos:// driver.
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

// printer is what the driver remembers between probes.
type printer struct {
	identified bool
	info       map[string]string
	// lastClean is the last status, if it came as exactly one byte for each query.
	lastClean *status
	// ignored marks the queries that went unanswered beside others that did not.
	ignored [4]bool
}

func (p *printer) ask(conn *stream.Conn) devices.Reading {
	if conn.FirstContact || conn.Recheck {
		p.ignored = [4]bool{}
	}
	x := exchange{conn: conn, ignored: &p.ignored}
	if p.lastClean != nil && !conn.FirstContact {
		unchanged := x.confirmUnchanged(*p.lastClean)
		if unchanged {
			reading := p.lastClean.reading()
			reading.Info = p.info
			return reading
		}
	}

	p.lastClean = nil
	receivedBefore := x.received
	status, answered, ok := x.readStatus()
	if !ok {
		return conn.NoReply()
	}
	allAnswered := answered == len(status)
	if allAnswered && x.received-receivedBefore == len(status) && x.automatic == nil {
		p.lastClean = &status
	}

	reading := status.reading()
	if conn.FirstContact {
		p.identified = false
	}
	// GS I waits in the print buffer, so only a healthy printer is asked, and only once.
	if !p.identified && reading.State == devices.Online && allAnswered {
		p.identified = true
		p.info = x.readIdentity()
	}
	reading.Info = p.info
	return reading
}
