package zvt

import (
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/stream"
)

const (
	enquiry         = "\x05\x01\x03" // the password follows, and no service byte
	acknowledgement = "\x80\x00\x00"

	// Commands are a class byte and an instruction byte.
	positive      = 0x8000
	alsoPositive  = 0x8400
	negativeClass = 0x84
	progress      = 0x04ff
	completion    = 0x060f
	abort         = 0x061e
	printLine     = 0x06d1
	printBlock    = 0x06d3

	maxFrames = 500
	// inFlightWait is the wait for bytes that are already on their way.
	inFlightWait = 10 * time.Millisecond
)

// outcome is the result of a dialogue.
type outcome struct {
	devices.Reading
	busy bool
}

func (t *terminal) ask(conn *stream.Conn) devices.Reading {
	t.asked = conn.SendSecret(enquiry + t.password)
	devices.Tracef(conn.Context(), "sent 05 01 03 and the password (hidden)")
	in := frames{conn: conn, until: time.Now().Add(conn.Timeout)}
	var end *outcome
	// What has come behind the last frame is looked at too, since it may be a payment's.
	for n := 0; n < maxFrames && (end == nil || len(in.pending) > 0); n++ {
		command, ok := in.command()
		if !ok {
			break
		}
		if !mayAnswerEnquiry(command) {
			// Acknowledging 04 0F would confirm a payment. Its body, with card data, stays unparsed.
			devices.Tracef(conn.Context(), "received command %04x: not answered", command)
			t.halt.set()
			return t.halt.reading()
		}
		data, ok := in.data()
		if !ok {
			break
		}
		devices.Tracef(conn.Context(), "received %04x with %d bytes (hidden)", command, len(data))
		if end == nil {
			end = in.handle(command, data)
		}
	}
	if end == nil {
		return conn.NoReply()
	}
	return t.warnings.Carry(end.Reading, end.busy)
}

// mayAnswerEnquiry reports whether a command can be part of the answer to a status enquiry.
func mayAnswerEnquiry(command uint16) bool {
	switch command {
	case progress, completion, abort, printLine, printBlock:
		return true
	}
	return command>>8 >= 0x80
}

// handle acknowledges a frame where that is safe. It returns nil while the dialogue goes on.
func (f *frames) handle(command uint16, data []byte) *outcome {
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
		// One that is not a status may end a command of the till's, and is not ours to acknowledge.
		if status, ok := parseCompletion(data); ok {
			f.acknowledge()
			devices.Tracef(f.conn.Context(), "status code %02x", status.code)
			return &outcome{status.reading(), status.busy()}
		}
	}
	return &outcome{Reading: probe.BadReply()}
}

// acknowledge sends nothing to a terminal that has gone on talking. An acknowledgement names no command, so
// the terminal would take it for its latest, which may be a transaction result.
func (f *frames) acknowledge() {
	if len(f.pending) == 0 {
		f.pending = append(f.pending, f.conn.Read(time.Now().Add(inFlightWait))...)
	}
	if len(f.pending) == 0 {
		f.conn.Send(acknowledgement)
	}
}
