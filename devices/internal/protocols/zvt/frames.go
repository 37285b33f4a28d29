package zvt

import (
	"encoding/binary"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/stream"
)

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
	length, ok = f.take(2) // FF announces a length of two bytes
	if !ok {
		return nil, false
	}
	return f.take(int(binary.LittleEndian.Uint16(length)))
}
