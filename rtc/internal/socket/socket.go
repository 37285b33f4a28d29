// Package socket carries the status and the typing channel over one WebSocket, for a client that WebRTC cannot reach.
// It is to a session what package peer is for WebRTC.
package socket

import (
	"context"
	"io"
	"sync"

	"github.com/coder/websocket"

	"siterelay/rtc/wire"
)

// Socket has a Queue for each channel. Its owner runs Read and Write, each on a goroutine of its own.
type Socket struct {
	Status, Typing Queue

	conn *websocket.Conn
	// pending wakes Write.
	pending chan struct{}
	// mu guards both queues.
	mu sync.Mutex
}

// New wraps an accepted connection.
func New(conn *websocket.Conn) *Socket {
	s := &Socket{conn: conn, pending: make(chan struct{}, 1)}
	s.Status.socket = s
	s.Typing.socket = s
	return s
}

// Queue is one channel's messages that wait to be written. The session bounds it by watching Buffered.
type Queue struct {
	socket   *Socket
	messages []message
	bytes    int
}

type message struct {
	data   []byte
	binary bool
}

// Send queues a message, and never blocks.
func (q *Queue) Send(data []byte, binary bool) error {
	q.socket.mu.Lock()
	defer q.socket.mu.Unlock()
	q.messages = append(q.messages, message{data: data, binary: binary})
	q.bytes += len(data)
	select {
	case q.socket.pending <- struct{}{}:
	default:
	}
	return nil
}

// Buffered counts the bytes that wait or are being written.
func (q *Queue) Buffered() int {
	q.socket.mu.Lock()
	defer q.socket.mu.Unlock()
	return q.bytes
}

// markWritten takes a message out of Buffered, and gives what is left.
func (q *Queue) markWritten(m message) (buffered int) {
	q.socket.mu.Lock()
	defer q.socket.mu.Unlock()
	q.bytes -= len(m.data)
	return q.bytes
}

// takeNext removes a message from its queue, status first. The queue is nil if there is none.
func (s *Socket) takeNext() (*Queue, message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, q := range []*Queue{&s.Status, &s.Typing} {
		if len(q.messages) > 0 {
			next := q.messages[0]
			q.messages[0] = message{} // or the array would keep its data alive
			q.messages = q.messages[1:]
			return q, next
		}
	}
	return nil, message{}
}

// Write sends what is queued until the connection or ctx ends. It calls drained whenever a queue falls to lowWater bytes.
func (s *Socket) Write(ctx context.Context, lowWater int, drained func()) {
	for {
		q, next := s.takeNext()
		if q == nil {
			select {
			case <-s.pending:
				continue
			case <-ctx.Done():
				return
			}
		}
		kind := websocket.MessageText
		if next.binary {
			kind = websocket.MessageBinary
		}
		if err := s.conn.Write(ctx, kind, next.data); err != nil {
			return
		}
		left := q.markWritten(next)
		if left <= lowWater && left+len(next.data) > lowWater {
			drained()
		}
	}
}

// Read passes on each message until the connection or ctx ends. A message that is too long is passed on
// cut to one byte over the limit, so that the session can close with the reason, and is the last.
func (s *Socket) Read(ctx context.Context, receive func([]byte)) {
	s.conn.SetReadLimit(-1)
	for {
		_, reader, err := s.conn.Reader(ctx)
		if err != nil {
			return
		}
		data, err := io.ReadAll(io.LimitReader(reader, wire.MaxMessage+1))
		if err != nil {
			return
		}
		receive(data)
		if len(data) > wire.MaxMessage {
			return
		}
	}
}
