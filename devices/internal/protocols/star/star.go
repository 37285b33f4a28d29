// Package star asks a Star receipt printer for its automatic status block.
package star

import (
	"slices"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/stream"
)

// Protocol is the star:// driver.
func Protocol() devices.Protocol {
	return devices.Protocol{
		Scheme:   "star",
		Usage:    "star://HOST[:9101]",
		Summary:  "Star receipt printers: paper, cover, cutter; port 9101 is the status channel",
		Kind:     devices.Printer,
		Interval: 30 * time.Second,
		Open:     func(target devices.Target) (devices.Driver, error) { return stream.Open(target, 9101, ask) },
	}
}

const (
	statusPort = "9101"
	// lineQuery is ESC ACK SOH. The status port has a query of its own, which a print port would print.
	lineQuery = "\x1b\x06\x01"
)

func ask(conn *stream.Conn) devices.Reading {
	if conn.Port == statusPort {
		conn.Send("\x32" + strings.Repeat("\x00", 50))
	} else {
		conn.Send(lineQuery)
	}
	reply := conn.ReadUntil(nil, conn.ReplyWait(1), isComplete)
	probe.TraceBytes(conn.Context(), "received", reply)
	block, _ := parse(reply)
	if block == nil {
		return conn.NoReply()
	}
	return toReading(block)
}

func isComplete(reply []byte) bool {
	_, complete := parse(reply)
	return complete
}

// parse returns the status block that reply starts with, or nil. complete is false while more bytes could still make one.
func parse(reply []byte) (block []byte, complete bool) {
	reply = slices.DeleteFunc(slices.Clone(reply), func(b byte) bool { return b == 0x11 || b == 0x13 }) // XON, XOFF
	if len(reply) == 0 {
		return nil, false
	}
	length := int(reply[0]>>1&0x07 | reply[0]>>2&0x18)
	if reply[0]&0x91 != 0x01 || length < 6 {
		return nil, true
	}
	if len(reply) < length {
		return nil, false
	}
	// The top bit of the second byte announces a network trailer, which holds no status.
	if reply[1]&0x11 != 0 || slices.ContainsFunc(reply[2:length], func(b byte) bool { return b&0x91 != 0 }) {
		return nil, true
	}
	return reply[:length], true
}

func toReading(block []byte) devices.Reading {
	printer, fault, more, paper := block[2], block[3], block[4], block[5]
	var found probe.Findings
	found.AddIf(printer&0x20 != 0 || more&0x02 != 0, devices.Offline, "cover_open")
	found.AddIf(paper&0x08 != 0, devices.Offline, "paper_out")
	found.AddIf(fault&0x08 != 0, devices.Offline, "cutter_error")
	found.AddIf(fault&0x40 != 0, devices.Offline, "overheat")
	found.AddIf(fault&0x24 != 0, devices.Offline, "hardware_error")
	found.AddIf(more&0x04 != 0, devices.Offline, "paper_jam")
	found.AddIf(!found.Any() && more&0x48 != 0, devices.Offline, "printer_error")
	found.AddIf(!found.Any() && printer&0x48 != 0, devices.Offline, "printer_offline")
	found.AddIf(paper&0x06 != 0, devices.Degraded, "paper_low")
	return found.Reading()
}
