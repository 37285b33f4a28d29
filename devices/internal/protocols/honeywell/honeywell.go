// Package honeywell asks a Honeywell barcode scanner for its revision, by menu command. That shows only that it responds.
package honeywell

import (
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/stream"
	"siterelay/relay/lazy"
)

// Protocol is the honeywell:// driver.
func Protocol() devices.Protocol {
	return devices.Protocol{
		Scheme:   "honeywell",
		Usage:    "honeywell://HOST:PORT",
		Summary:  "Honeywell barcode scanners: alive or not; only on a port that no till reads",
		Kind:     devices.Scanner,
		Interval: 30 * time.Second,
		Options:  stream.SerialOptions(),
		Open:     func(target devices.Target) (devices.Driver, error) { return stream.Open(target, 0, ask) },
	}
}

const (
	query = "\x16M\rREVINF."
	ack   = "\x06"
)

// echo is our command with ACK, ENQ or NAK before its terminator.
var echo = lazy.Regexp("REVINF[^\x05\x06\x15]*([\x05\x06\x15])[.!]")

func ask(conn *stream.Conn) devices.Reading {
	conn.ReadUnasked()
	conn.Send(query)
	reply := conn.ReadUntil(nil, conn.ReplyWait(1), echo.Match)
	// Barcodes arrive unframed on the same line, so no reply is ever shown whole.
	devices.Tracef(conn.Context(), "received %d bytes that may hold a barcode (hidden)", len(reply))
	at := echo.FindSubmatchIndex(reply)
	if at == nil {
		return conn.NoReply()
	}
	status := string(reply[at[2]:at[3]])
	devices.Tracef(conn.Context(), "among them the echo, with status %x", status)
	reading := devices.Reading{State: devices.Online}
	if status == ack {
		reading.Info = identity(string(reply[:at[2]]))
	}
	return reading
}

// identity starts at the last "Product Name", since a barcode scanned just before may say anything.
func identity(reply string) map[string]string {
	start := strings.LastIndex(reply, "Product Name:")
	if start < 0 {
		return nil
	}
	keys := map[string]string{"Product Name": "model", "Software Part Number": "firmware", "Serial Number": "serial"}
	info := map[string]string{}
	for line := range strings.Lines(reply[start:]) {
		if name, value, _ := strings.Cut(line, ":"); keys[name] != "" && strings.HasSuffix(value, "\n") {
			info[keys[name]] = value
			delete(keys, name)
		}
	}
	return probe.Info(info)
}
