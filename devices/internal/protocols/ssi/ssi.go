// Package ssi asks a Zebra barcode scanner for its revision, over Simple Serial Interface. That shows only that it responds.
package ssi

import (
	"bytes"
	"encoding/binary"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/stream"
)

// Protocol is the ssi:// driver.
func Protocol() devices.Protocol {
	return devices.Protocol{
		Scheme:   "ssi",
		Usage:    "ssi://HOST:PORT",
		Summary:  "Zebra barcode scanners: alive or not; only on a port that no till reads",
		Kind:     devices.Scanner,
		Interval: 30 * time.Second,
		Options:  stream.SerialOptions(),
		Open:     func(target devices.Target) (devices.Driver, error) { return stream.Open(target, 0, ask) },
	}
}

const (
	requestRevision = "\x04\xa3\x04\x00\xff\x55"

	opRevision = 0xa4
	opAck      = 0xd0
	opNak      = 0xd1
	headerSize = 4 // length, opcode, source, status
)

func ask(conn *stream.Conn) devices.Reading {
	if conn.Serial {
		// A sleeping scanner loses the byte that wakes it.
		conn.Send("\x00")
		time.Sleep(20 * time.Millisecond)
	}
	conn.Send(requestRevision)
	reply := conn.ReadUntil(nil, conn.ReplyWait(1), hasAnswer)
	answer, alive := findAnswer(reply)
	if hidden := len(reply) - len(answer); hidden > 0 {
		devices.Tracef(conn.Context(), "received %d bytes that may hold a barcode (hidden)", hidden)
	}
	probe.TraceBytes(conn.Context(), "received", answer)
	if !alive {
		return conn.NoReply()
	}
	reading := devices.Reading{State: devices.Online}
	if answer != nil && answer[1] == opRevision {
		// The revision is padded with spaces, and binary bytes follow.
		revision, _, _ := bytes.Cut(answer[headerSize:len(answer)-2], []byte("  "))
		reading.Info = probe.Info(map[string]string{"firmware": string(revision)})
	}
	return reading
}

func hasAnswer(data []byte) bool {
	answer, _ := findAnswer(data)
	return answer != nil
}

// findAnswer looks through noise for a scanner's packets. Any packet shows that it is alive. Only an answer to us is returned,
// so a barcode goes no further.
func findAnswer(data []byte) (answer []byte, alive bool) {
	for len(data) >= headerSize+2 {
		size := int(data[0])
		fromScanner := data[2] == 0
		whole := size >= headerSize && size+2 <= len(data)
		if !whole || !fromScanner || binary.BigEndian.Uint16(data[size:]) != checksum(data[:size]) {
			data = data[1:]
			continue
		}
		if op := data[1]; op == opRevision || op == opAck || op == opNak {
			return data[:size+2], true
		}
		alive = true
		data = data[size+2:]
	}
	return nil, alive
}

func checksum(data []byte) (sum uint16) {
	for _, b := range data {
		sum -= uint16(b)
	}
	return sum
}
