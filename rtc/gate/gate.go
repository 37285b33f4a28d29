// Package gate bounds the file descriptors that a port's connections take, so that clients without a token can starve
// neither the rest of the gateway nor those who have one. A connection is untrusted until Trust is called for it.
// Start with Listener.Accept.
package gate

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// evictionGrace is how long a new connection has to show a token before it can be evicted. Accept waits meanwhile.
const evictionGrace = 50 * time.Millisecond

// Listener never refuses a new connection. When too many are untrusted, it evicts one of those to make room.
type Listener struct {
	net.Listener
	limits Limits

	mu sync.Mutex
	// open maps each connection to whether it is trusted. It is nil once all are closed.
	open    map[*Conn]bool
	trusted int
	// untrusted lists the untrusted connections from each address, oldest first.
	untrusted map[netip.Addr][]*Conn
}

// Listen puts a gate in front of a TCP listener.
func Listen(listener net.Listener, limits Limits) *Listener {
	return &Listener{Listener: listener, limits: limits, open: map[*Conn]bool{}, untrusted: map[netip.Addr][]*Conn{}}
}

// Accept gives a *Conn, which starts as untrusted.
func (l *Listener) Accept() (net.Conn, error) {
	raw, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.makeRoom()
	conn := &Conn{Conn: raw, listener: l, from: remoteAddr(raw), arrived: time.Now()}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		raw.Close()
		return nil, net.ErrClosed
	}
	l.open[conn] = false
	l.untrusted[conn.from] = append(l.untrusted[conn.from], conn)
	return conn, nil
}

func remoteAddr(conn net.Conn) netip.Addr {
	remote, _ := conn.RemoteAddr().(*net.TCPAddr) // nil gives the zero address
	return remote.AddrPort().Addr()
}

// makeRoom returns once one more untrusted connection fits.
func (l *Listener) makeRoom() {
	for conn := l.nextToEvict(); conn != nil; conn = l.nextToEvict() {
		if wait := evictionGrace - time.Since(conn.arrived); wait > 0 {
			time.Sleep(wait)
		} else {
			conn.Close()
		}
	}
}

// nextToEvict is nil while there is room. Otherwise it picks the connection that looks most like part of a flood:
// the oldest from the address that has the most, among those that have sent something, or have not, as most there have.
func (l *Listener) nextToEvict() *Conn {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open)-l.trusted < l.limits.Untrusted {
		return nil
	}
	var busiest []*Conn
	for _, conns := range l.untrusted {
		// Of two addresses with as many, the one that has waited longer goes first.
		olderTie := len(conns) == len(busiest) && conns[0].arrived.Before(busiest[0].arrived)
		if len(conns) > len(busiest) || olderTie {
			busiest = conns
		}
	}
	var sending, silent []*Conn
	for _, conn := range busiest {
		if conn.hasSent.Load() {
			sending = append(sending, conn)
		} else {
			silent = append(silent, conn)
		}
	}
	if len(sending) > len(silent) {
		return sending[0]
	}
	return silent[0]
}

// CloseAll closes the listener and its connections.
func (l *Listener) CloseAll() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn := range l.open {
		conn.Conn.Close()
	}
	l.open, l.untrusted = nil, nil
	return l.Close()
}

// removeUntrusted needs mu to be held.
func (l *Listener) removeUntrusted(conn *Conn) {
	if left := slices.DeleteFunc(l.untrusted[conn.from], func(c *Conn) bool { return c == conn }); len(left) > 0 {
		l.untrusted[conn.from] = left
	} else {
		delete(l.untrusted, conn.from)
	}
}

// Conn is a connection that came through a gate.
type Conn struct {
	net.Conn
	listener *Listener
	from     netip.Addr
	arrived  time.Time
	hasSent  atomic.Bool // a byte has come from the client
}

func (c *Conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.hasSent.Store(true)
	}
	return n, err
}

// Trust keeps the connection from being evicted. Beyond the limit it stays open, but untrusted.
func (c *Conn) Trust() {
	l := c.listener
	l.mu.Lock()
	defer l.mu.Unlock()
	if trusted, open := l.open[c]; open && !trusted && l.trusted < l.limits.Trusted {
		l.open[c] = true
		l.trusted++
		l.removeUntrusted(c)
	}
}

// Close frees the connection's place.
func (c *Conn) Close() error {
	err := c.Conn.Close()
	l := c.listener
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open[c] {
		l.trusted--
	}
	delete(l.open, c)
	l.removeUntrusted(c)
	return err
}

type connKey struct{}

// ConnContext is for an http.Server, so that its handlers can call Trust.
func ConnContext(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	return context.WithValue(ctx, connKey{}, conn)
}

// Trust trusts the connection of a request, if that came through a gate.
func Trust(ctx context.Context) {
	if conn, ok := ctx.Value(connKey{}).(*Conn); ok {
		conn.Trust()
	}
}
