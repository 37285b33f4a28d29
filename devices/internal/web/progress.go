package web

import (
	"context"
	"crypto/tls"
	"net"
	"net/http/httptrace"
	"sync"
	"sync/atomic"

	"siterelay/devices/network"
)

// progress records how far an exchange got. That tells an absent device from a silent one, and both from one that is not HTTP.
type progress struct {
	connected atomic.Bool
	received  atomic.Bool // any byte came
	secured   atomic.Bool // a TLS handshake succeeded
	replying  atomic.Bool // the first byte of the HTTP reply came

	dialling sync.Mutex
	dialErr  error
}

// dialFailure waits for the dialler's own error, since at a time-out the transport gives only the context's error.
func (p *progress) dialFailure() error {
	p.dialling.Lock()
	defer p.dialling.Unlock()
	return p.dialErr
}

func (p *progress) answered() bool {
	return p.replying.Load() || (p.received.Load() && !p.secured.Load())
}

func (p *progress) dial(ctx context.Context, address string) (net.Conn, error) {
	p.dialling.Lock()
	defer p.dialling.Unlock()
	conn, err := network.Dial(ctx, "tcp", address)
	if err != nil {
		p.dialErr = err
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	p.connected.Store(true)
	return watchedConn{conn, &p.received}, nil
}

func (p *progress) trace() *httptrace.ClientTrace {
	return &httptrace.ClientTrace{
		TLSHandshakeDone:     func(_ tls.ConnectionState, err error) { p.secured.Store(err == nil) },
		GotFirstResponseByte: func() { p.replying.Store(true) },
	}
}

type watchedConn struct {
	net.Conn
	received *atomic.Bool
}

func (c watchedConn) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	if n > 0 {
		c.received.Store(true)
	}
	return n, err
}
