package peer

import (
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"
)

// tcpListener bounds ICE-TCP connections, gives each the stand-in as its local address, and closes them with itself.
type tcpListener struct {
	net.Listener
	limit   int
	standIn func(ipv6 bool) netip.Addr

	mu   sync.Mutex
	open map[*tcpConn]bool
}

func newTCPListener(listener net.Listener, limit int, standIn func(bool) netip.Addr) *tcpListener {
	return &tcpListener{Listener: listener, limit: limit, standIn: standIn, open: map[*tcpConn]bool{}}
}

// Accept outlasts a shortage of file descriptors, since pion stops accepting at the first error.
func (l *tcpListener) Accept() (net.Conn, error) {
	for {
		raw, err := l.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond)
			continue
		}
		if conn := l.admit(raw); conn != nil {
			return conn, nil
		}
		raw.Close()
	}
}

func (l *tcpListener) admit(raw net.Conn) *tcpConn {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil || len(l.open) >= l.limit {
		return nil
	}
	local := raw.LocalAddr().(*net.TCPAddr)
	conn := &tcpConn{Conn: raw, listener: l, local: &net.TCPAddr{IP: l.standIn(local.IP.To4() == nil).AsSlice(), Port: local.Port}}
	l.open[conn] = true
	return conn
}

func (l *tcpListener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn := range l.open {
		conn.Conn.Close()
	}
	l.open = nil
	return l.Listener.Close()
}

type tcpConn struct {
	net.Conn
	listener *tcpListener
	local    net.Addr
}

func (c *tcpConn) LocalAddr() net.Addr { return c.local }

func (c *tcpConn) Close() error {
	c.listener.mu.Lock()
	delete(c.listener.open, c)
	c.listener.mu.Unlock()
	return c.Conn.Close()
}
