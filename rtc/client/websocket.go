package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"siterelay/rtc/wire"
)

// writeTimeout ends a connection whose peer has stopped reading.
const writeTimeout = 6 * time.Second

type socketLink struct {
	socket  *websocket.Conn
	ended   context.Context
	stopped chan struct{}
}

// DialWebSocket connects to GET /v1/socket. The context bounds only the handshake.
func (g *Gateway) DialWebSocket(ctx context.Context) (*Conn, error) {
	//nolint:bodyclose // the library owns the body
	socket, response, err := websocket.Dial(ctx, g.base.String()+"/v1/socket", &websocket.DialOptions{
		HTTPClient:   g.http,
		HTTPHeader:   g.header(),
		Subprotocols: []string{wire.Subprotocol},
	})
	if err != nil {
		if response != nil && response.StatusCode != http.StatusSwitchingProtocols {
			return nil, readRefusal(response)
		}
		return nil, describeFailure(err)
	}
	socket.SetReadLimit(wire.MaxMessage)
	conn := newConn()
	link := &socketLink{socket: socket, ended: conn.ended, stopped: make(chan struct{})}
	conn.link = link
	go link.read(conn)
	return conn, nil
}

func (l *socketLink) read(conn *Conn) {
	defer close(l.stopped)
	for {
		kind, data, err := l.socket.Read(l.ended)
		if websocket.CloseStatus(err) != -1 || errors.Is(err, io.EOF) {
			err = ErrClosed
		}
		if err != nil {
			conn.end(err)
			return
		}
		conn.deliver(Frame{Data: data, Compressed: kind == websocket.MessageBinary})
	}
}

func (l *socketLink) send(message []byte) error {
	ctx, cancel := context.WithTimeout(l.ended, writeTimeout)
	defer cancel()
	return l.socket.Write(ctx, websocket.MessageText, message)
}

func (l *socketLink) sendTyping(message []byte) error { return l.send(message) }

func (l *socketLink) close() {
	_ = l.socket.CloseNow() // a closing handshake would wait on a dead link
	<-l.stopped
}
