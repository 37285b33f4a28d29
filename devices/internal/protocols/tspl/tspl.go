// Package tspl asks a label printer that speaks TSPL for its status byte.
package tspl

import (
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/stream"
)

// Protocol is the tspl:// driver.
func Protocol() devices.Protocol {
	return devices.Protocol{
		Scheme:   "tspl",
		Usage:    "tspl://HOST[:9100]",
		Summary:  "TSC and other TSPL label printers: labels, ribbon, jam, cover, pause",
		Kind:     devices.Printer,
		Interval: 30 * time.Second,
		Options:  stream.SerialOptions(),
		Open:     func(target devices.Target) (devices.Driver, error) { return stream.Open(target, 9100, ask) },
	}
}

const query = "\x1b!?"

// faults maps each reason to its bits. The one bit left, 0x20, means printing.
func faults() map[string]byte {
	return map[string]byte{
		"cover_open": 0x41, "paper_jam": 0x02, "paper_out": 0x04, "ribbon_out": 0x08, "paused": 0x10, "hardware_error": 0x80,
	}
}

func ask(conn *stream.Conn) devices.Reading {
	probe.TraceBytes(conn.Context(), "unasked", conn.ReadUnasked())
	conn.Send(query)
	anything := func([]byte) bool { return true }
	reply := conn.ReadUntil(nil, conn.ReplyWait(1), anything)
	// Every byte is a valid status, so a second byte is the only sign of another protocol.
	if len(reply) == 1 {
		reply = conn.ReadUntil(reply, 100*time.Millisecond, anything)
	}
	probe.TraceBytes(conn.Context(), "received", reply)
	if len(reply) != 1 {
		return conn.NoReply()
	}
	var found probe.Findings
	for reason, bits := range faults() {
		found.AddIf(reply[0]&bits != 0, devices.Offline, reason)
	}
	return found.Reading()
}
