package peer

import (
	"errors"
	"fmt"
	"io"

	"github.com/pion/datachannel"
	"github.com/pion/webrtc/v4"

	"siterelay/rtc/wire"
)

// receiveWindow bounds what a peer can make us hold, and so the longest message that can arrive.
const receiveWindow = 4 * wire.MaxMessage

// Channel is one pre-negotiated data channel.
type Channel struct {
	control *webrtc.DataChannel
	opened  chan struct{}
	stream  datachannel.ReadWriteCloser
}

func newChannel(connection *webrtc.PeerConnection, label string, settings webrtc.DataChannelInit) (*Channel, error) {
	settings.Negotiated = new(true)
	control, err := connection.CreateDataChannel(label, &settings)
	if err != nil {
		return nil, fmt.Errorf("create %s channel: %w", label, err)
	}
	c := &Channel{control: control, opened: make(chan struct{})}
	control.OnOpen(func() { close(c.opened) })
	return c, nil
}

// Send queues a message, and never blocks.
func (c *Channel) Send(data []byte, binary bool) error {
	_, err := c.stream.WriteDataChannel(data, !binary)
	return err
}

// Buffered is how many bytes the peer has not yet acknowledged at the SCTP level.
func (c *Channel) Buffered() int { return int(c.control.BufferedAmount()) }

// OnDrained calls wake whenever Buffered falls to level.
func (c *Channel) OnDrained(level int, wake func()) {
	c.control.SetBufferedAmountLowThreshold(uint64(level))
	c.control.OnBufferedAmountLow(wake)
}

// Read passes each message to receive, which must not keep it, until the channel closes.
func (c *Channel) Read(receive func([]byte)) {
	// Nearly all that clients send is acks. A longer message stays queued until a buffer fits it.
	small := make([]byte, 256)
	for buffer := small; ; {
		n, _, err := c.stream.ReadDataChannel(buffer)
		switch {
		case errors.Is(err, io.ErrShortBuffer) && len(buffer) <= receiveWindow:
			buffer = make([]byte, 8*len(buffer))
		case err != nil:
			return
		default:
			receive(buffer[:n])
			buffer = small
		}
	}
}
