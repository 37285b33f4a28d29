package rtc

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"siterelay/relay"
	"siterelay/rtc/internal/session"
	"siterelay/rtc/wire"
)

// getSocket is the fallback for a client that WebRTC cannot reach.
func (s *Server) getSocket(w http.ResponseWriter, r *http.Request, caller Caller) error {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return Refuse(http.StatusUpgradeRequired, "upgrade_required", "this route is a WebSocket")
	}
	if !s.admitsPage(r) {
		return Refuse(http.StatusForbidden, relay.Forbidden, "the page's origin is not in allowed_origins")
	}
	seat, err := s.takeSeat(caller)
	if err != nil {
		return err
	}
	defer s.seats.leave(seat)
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		Subprotocols: []string{wire.Subprotocol}, InsecureSkipVerify: true, // the origin is checked above
	})
	if err != nil {
		return nil //nolint:nilerr // Accept has answered
	}
	ctx, cancel := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer conn.CloseNow() //nolint:errcheck // it may be closed already
	defer cancel()
	sock := &socket{conn: conn, ready: make(chan struct{}, 1)}
	sock.status.socket, sock.typing.socket = sock, sock
	s.converse(seat, link{transport: "websocket", status: &sock.status, typing: &sock.typing, start: func(to *session.Session) {
		workers.Go(func() { sock.write(ctx, to.Wake); to.Close(session.Gone, "") })
		workers.Go(func() { sock.read(ctx, to.Receive); to.Close(session.Gone, "") })
	}})
	// A close frame tells the client that nothing was cut off. Its reply is not worth a long wait.
	defer time.AfterFunc(500*time.Millisecond, cancel).Stop()
	_ = conn.Close(websocket.StatusNormalClosure, "")
	return nil
}

// socket carries both channels, with a queue for each. The session bounds them by Buffered.
type socket struct {
	conn  *websocket.Conn
	ready chan struct{}

	mu             sync.Mutex
	status, typing queue
}

type queue struct {
	socket   *socket
	messages []queued
	bytes    int
}

type queued struct {
	data   []byte
	binary bool
}

func (q *queue) Send(data []byte, binary bool) error {
	q.socket.mu.Lock()
	defer q.socket.mu.Unlock()
	q.messages, q.bytes = append(q.messages, queued{data, binary}), q.bytes+len(data)
	select {
	case q.socket.ready <- struct{}{}:
	default:
	}
	return nil
}

func (q *queue) Buffered() int {
	q.socket.mu.Lock()
	defer q.socket.mu.Unlock()
	return q.bytes
}

// next takes a message, status first. It counts as buffered until sent is called.
func (s *socket) next() (*queue, queued) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, q := range []*queue{&s.status, &s.typing} {
		if len(q.messages) > 0 {
			message := q.messages[0]
			q.messages[0], q.messages = queued{}, q.messages[1:]
			return q, message
		}
	}
	return nil, queued{}
}

// sent reports whether the queue has just fallen to the low-water mark.
func (q *queue) sent(bytes int) bool {
	q.socket.mu.Lock()
	defer q.socket.mu.Unlock()
	q.bytes -= bytes
	return q.bytes <= session.LowWater && q.bytes+bytes > session.LowWater
}

func (s *socket) write(ctx context.Context, drained func()) {
	for {
		q, message := s.next()
		if q == nil {
			select {
			case <-s.ready:
				continue
			case <-ctx.Done():
				return
			}
		}
		kind := websocket.MessageText
		if message.binary {
			kind = websocket.MessageBinary
		}
		if s.conn.Write(ctx, kind, message.data) != nil {
			return
		}
		if q.sent(len(message.data)) {
			drained()
		}
	}
}

func (s *socket) read(ctx context.Context, receive func([]byte)) {
	s.conn.SetReadLimit(-1) // the session refuses a long message itself, with a closing that says why
	for {
		_, reader, err := s.conn.Reader(ctx)
		if err != nil {
			return
		}
		message, err := io.ReadAll(io.LimitReader(reader, wire.MaxMessage+1))
		if err != nil {
			return
		}
		if receive(message); len(message) > wire.MaxMessage {
			return
		}
	}
}
