package client

import (
	"context"
	"errors"
	"sync"

	"siterelay/rtc/wire"
)

// ErrClosed is why a connection ended when either side closed it in good order.
var ErrClosed = errors.New("the connection was closed")

// inboxSize bounds the messages read ahead. When it is full the transport waits, and so does the gateway.
const inboxSize = 16

// Frame is one message as it travels.
type Frame struct {
	Data []byte
	// Compressed means that Data is the raw DEFLATE of the JSON.
	Compressed bool
}

// JSON gives the message's text.
func (f Frame) JSON() ([]byte, error) {
	if f.Compressed {
		return wire.Inflate(f.Data)
	}
	return f.Data, nil
}

// link is what differs between WebRTC and a WebSocket.
type link interface {
	send(message []byte) error
	sendTyping(message []byte) error
	close()
}

// Conn is one connection to a gateway. It carries messages and knows nothing of their meaning:
// most programs want a Client. Its methods are safe for concurrent use.
type Conn struct {
	link  link
	inbox chan Frame
	ended context.Context
	end   context.CancelCauseFunc
	once  sync.Once
}

func newConn() *Conn {
	c := &Conn{inbox: make(chan Frame, inboxSize)}
	c.ended, c.end = context.WithCancelCause(context.Background())
	return c
}

func (c *Conn) deliver(frame Frame) {
	select {
	case c.inbox <- frame:
	case <-c.ended.Done():
	}
}

// Receive gives the next message of either channel. It fails only after those that arrived before the end.
func (c *Conn) Receive(ctx context.Context) (Frame, error) {
	select {
	case frame := <-c.inbox:
		return frame, nil
	case <-ctx.Done():
		return Frame{}, context.Cause(ctx)
	case <-c.ended.Done():
	}
	select {
	case frame := <-c.inbox:
		return frame, nil
	default:
		return Frame{}, context.Cause(c.ended)
	}
}

// Send sends a message on the status channel.
func (c *Conn) Send(message []byte) error { return c.link.send(message) }

// SendTyping sends a message on the typing channel, which may lose it.
func (c *Conn) SendTyping(message []byte) error { return c.link.sendTyping(message) }

// Close ends the connection and waits for its goroutines.
func (c *Conn) Close() {
	c.end(ErrClosed)
	c.once.Do(c.link.close)
}
