// Package ssi asks a Zebra barcode scanner for its revision, over Simple Serial Interface. That proves life, no more.
package ssi

import (
	"bytes"
	"encoding/binary"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/stream"
)

// Protocol is the row for ssi://HOST:PORT.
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

	opRevision, opAck, opNak = 0xa4, 0xd0, 0xd1
	headerSize               = 4 // length, opcode, source, status
)

func ask(conn *stream.Conn) devices.Reading {
	if conn.Serial {
		// A sleeping scanner loses the byte that wakes it.
		conn.Send("\x00")
		time.Sleep(20 * time.Millisecond)
	}
	conn.Send(requestRevision)
	reply := conn.Gather(nil, conn.Patience(1), func(b []byte) bool { answer, _ := scan(b); return answer != nil })
	answer, alive := scan(reply)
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

// scan looks through noise for a scanner's packets. Any proves life; only an answer to us is returned,
// so a barcode goes no further.
func scan(data []byte) (answer []byte, alive bool) {
	for len(data) >= headerSize+2 {
		size := int(data[0])
		fromScanner := data[2] == 0
		if size < headerSize || size+2 > len(data) || !fromScanner || binary.BigEndian.Uint16(data[size:]) != checksum(data[:size]) {
			data = data[1:]
			continue
		}
		if op := data[1]; op == opRevision || op == opAck || op == opNak {
			return data[:size+2], true
		}
		alive, data = true, data[size+2:]
	}
	return nil, alive
}

func checksum(data []byte) (sum uint16) {
	for _, b := range data {
		sum -= uint16(b)
	}
	return sum
}
