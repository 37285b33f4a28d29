package escpos

const (
	xon, xoff     = 0x11, 0x13
	textBlock     = 0x5f
	maxBlock      = 96
	maxTranscript = 128
)

// splitter sorts the inbound bytes, in which status answers mix with flow control, automatic status frames
// that the till switched on, and text blocks.
type splitter struct {
	last        byte // the latest answer to DLE EOT
	statusBytes int
	received    int
	automatic   *[4]byte // the latest automatic status
	text        *string  // the latest answer to GS I
	noise       int      // bytes that are none of these
	frame       []byte   // an unfinished automatic status or block
	transcript  []byte
}

func (s *splitter) feed(data []byte) {
	s.transcript = append(s.transcript, data[:min(len(data), maxTranscript-len(s.transcript))]...)
	s.received += len(data)
	for _, b := range data {
		if b == xon || b == xoff {
			continue
		}
		taken := s.continueFrame(b)
		if !taken {
			s.start(b)
		}
	}
}

func (s *splitter) takeTranscript() []byte {
	taken := s.transcript
	s.transcript = nil
	return taken
}

func (s *splitter) start(b byte) {
	switch {
	case isStatusByte(b):
		s.last = b
		s.statusBytes++
	case startsAutomatic(b), startsBlock(b):
		s.frame = append(s.frame, b)
	default:
		s.noise++
	}
}

// Four bits of a byte are fixed, and say what it is.
func isStatusByte(b byte) bool    { return b&0x93 == 0x12 }
func startsAutomatic(b byte) bool { return b&0x93 == 0x10 }

// startsBlock recognises the headers of the replies that end in a NUL.
func startsBlock(b byte) bool {
	return b == textBlock || b == 0x35 || b == 0x37 || b == 0x3b || b == 0x3d
}

// continueFrame adds b to an unfinished frame, and reports whether it belonged there.
func (s *splitter) continueFrame(b byte) bool {
	if len(s.frame) == 0 {
		return false
	}
	automatic := startsAutomatic(s.frame[0])
	malformed := automatic && b&0x90 != 0
	if malformed || len(s.frame) == maxBlock {
		s.noise += len(s.frame)
		s.frame = s.frame[:0]
		return false
	}
	s.frame = append(s.frame, b)
	switch {
	case automatic && len(s.frame) == 4:
		s.automatic = new([4]byte(s.frame))
	case automatic || b != 0:
		return true // not yet whole
	case s.frame[0] == textBlock:
		s.text = new(string(s.frame[1 : len(s.frame)-1]))
	}
	s.frame = s.frame[:0]
	return true
}
