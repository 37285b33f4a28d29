package zvt

import (
	"encoding/binary"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/stream"
)

const (
	enquiry         = "\x05\x01\x03" // the password follows, and no service byte
	acknowledgement = "\x80\x00\x00"

	positive, alsoPositive = 0x8000, 0x8400
	negativeClass          = 0x84
	progress               = 0x04ff
	completion             = 0x060f
	abort                  = 0x061e
	printLine, printBlock  = 0x06d1, 0x06d3

	maxFrames = 500
	// glance is the wait for bytes that are already on their way.
	glance = 10 * time.Millisecond
)

// verdict is the end of a dialogue.
type verdict struct {
	devices.Reading
	busy bool
}

func (t *terminal) ask(conn *stream.Conn) devices.Reading {
	t.asked = conn.SendSecret(enquiry + t.password)
	devices.Tracef(conn.Context(), "sent 05 01 03 and the password (hidden)")
	in := frames{conn: conn, until: time.Now().Add(conn.Timeout)}
	var end *verdict
	// What has come behind the last frame is looked at too, since it may be a payment's.
	for n := 0; n < maxFrames && (end == nil || len(in.pending) > 0); n++ {
		command, ok := in.command()
		if !ok {
			break
		}
		if !expected(command) {
			// Acknowledging 04 0F would confirm a payment. Its body, with card data, stays unparsed.
			devices.Tracef(conn.Context(), "received command %04x: not answered", command)
			t.stop.set()
			return t.stop.reading()
		}
		data, ok := in.data()
		if !ok {
			break
		}
		devices.Tracef(conn.Context(), "received %04x with %d bytes (hidden)", command, len(data))
		if end == nil {
			end = in.answer(command, data)
		}
	}
	if end == nil {
		return conn.NoReply()
	}
	return t.warnings.Carry(end.Reading, end.busy)
}

func expected(command uint16) bool {
	switch command {
	case progress, completion, abort, printLine, printBlock:
		return true
	}
	return command>>8 >= 0x80
}

// answer is nil while the dialogue goes on.
func (f *frames) answer(command uint16, data []byte) *verdict {
	switch {
	case command == positive, command == alsoPositive:
		return nil
	case command == progress, command == printLine, command == printBlock:
		f.acknowledge()
		return nil
	case command>>8 == negativeClass:
		return refusal([]byte{byte(command)})
	case command == abort:
		f.acknowledge()
		return refusal(data)
	case command == completion:
		// One that does not fit may end a command of the till's, and is not ours to acknowledge.
		if status, ok := parseCompletion(data); ok {
			f.acknowledge()
			devices.Tracef(f.conn.Context(), "status code %02x", status.code)
			return &verdict{status.reading(), status.busy()}
		}
	}
	return &verdict{Reading: probe.BadReply()}
}

// acknowledge sends nothing to a terminal that has gone on talking. An acknowledgement names no command, so
// the terminal would take it for its latest, which may be a transaction result.
func (f *frames) acknowledge() {
	if len(f.pending) == 0 {
		f.pending = append(f.pending, f.conn.Read(time.Now().Add(glance))...)
	}
	if len(f.pending) == 0 {
		f.conn.Send(acknowledgement)
	}
}

// frames reads class, instruction, length and data, however they are split.
type frames struct {
	conn    *stream.Conn
	until   time.Time
	pending []byte
}

func (f *frames) take(n int) ([]byte, bool) {
	for len(f.pending) < n {
		piece := f.conn.Read(f.until)
		if piece == nil {
			return nil, false
		}
		f.pending = append(f.pending, piece...)
	}
	taken := f.pending[:n]
	f.pending = f.pending[n:]
	return taken, true
}

// command gives up at the first byte of another protocol, whose "length" could promise anything.
func (f *frames) command() (uint16, bool) {
	class, ok := f.take(1)
	if !ok {
		return 0, false
	}
	if c := class[0]; c != 0x04 && c != 0x06 && c != 0x80 && c != negativeClass {
		devices.Tracef(f.conn.Context(), "received %02x, which starts no ZVT frame", c)
		return 0, false
	}
	instruction, ok := f.take(1)
	if !ok {
		return 0, false
	}
	return uint16(class[0])<<8 | uint16(instruction[0]), true
}

func (f *frames) data() ([]byte, bool) {
	length, ok := f.take(1)
	if !ok {
		return nil, false
	}
	if length[0] != 0xff {
		return f.take(int(length[0]))
	}
	if length, ok = f.take(2); !ok {
		return nil, false
	}
	return f.take(int(binary.LittleEndian.Uint16(length)))
}
