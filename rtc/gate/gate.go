// Package gate bounds the file descriptors that a port's connections take, so that strangers can starve
// neither the rest of the gateway nor those who have a token.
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

// grace is how long a stranger is safe from a newcomer, who waits meanwhile.
const grace = 50 * time.Millisecond

// Listener never turns a newcomer away. When there are too many strangers, it closes one to make room.
type Listener struct {
	net.Listener
	limits Limits

	mu sync.Mutex
	// open maps each connection to whether it is trusted. It is nil once all are closed.
	open    map[*Conn]bool
	trusted int
	// strangers lists each address's, oldest first.
	strangers map[netip.Addr][]*Conn
}

// Listen puts a gate in front of a TCP listener.
func Listen(listener net.Listener, limits Limits) *Listener {
	return &Listener{Listener: listener, limits: limits, open: map[*Conn]bool{}, strangers: map[netip.Addr][]*Conn{}}
}

// Accept gives a *Conn, which is a stranger's until it is trusted.
func (l *Listener) Accept() (net.Conn, error) {
	raw, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	for surplus := l.surplus(); surplus != nil; surplus = l.surplus() {
		if wait := grace - time.Since(surplus.arrived); wait > 0 {
			time.Sleep(wait)
		} else {
			surplus.Close()
		}
	}
	conn := &Conn{Conn: raw, listener: l, from: origin(raw), arrived: time.Now()}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		raw.Close()
		return nil, net.ErrClosed
	}
	l.open[conn] = false
	l.strangers[conn.from] = append(l.strangers[conn.from], conn)
	return conn, nil
}

func origin(conn net.Conn) netip.Addr {
	remote, _ := conn.RemoteAddr().(*net.TCPAddr) // nil gives the zero address
	return remote.AddrPort().Addr()
}

// surplus picks the stranger to close, if there is no room. It is the oldest of the kind that crowds the port:
// from the address that has the most, and silent or not as most of those are.
func (l *Listener) surplus() *Conn {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open)-l.trusted < l.limits.Strangers {
		return nil
	}
	var crowd []*Conn
	for _, conns := range l.strangers {
		// Of two addresses with as many, the one that has waited longer goes first.
		if len(conns) > len(crowd) || len(conns) == len(crowd) && conns[0].arrived.Before(crowd[0].arrived) {
			crowd = conns
		}
	}
	bySpoke := map[bool][]*Conn{}
	for _, conn := range crowd {
		spoke := conn.spoke.Load()
		bySpoke[spoke] = append(bySpoke[spoke], conn)
	}
	return bySpoke[len(bySpoke[true]) > len(bySpoke[false])][0]
}

// CloseAll closes the listener and its connections.
func (l *Listener) CloseAll() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn := range l.open {
		conn.Conn.Close()
	}
	l.open, l.strangers = nil, nil
	return l.Close()
}

// dropStranger is for the holder of mu.
func (l *Listener) dropStranger(conn *Conn) {
	if left := slices.DeleteFunc(l.strangers[conn.from], func(c *Conn) bool { return c == conn }); len(left) > 0 {
		l.strangers[conn.from] = left
	} else {
		delete(l.strangers, conn.from)
	}
}

// Conn is a connection that came through a gate.
type Conn struct {
	net.Conn
	listener *Listener
	from     netip.Addr
	arrived  time.Time
	spoke    atomic.Bool
}

func (c *Conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.spoke.Store(true)
	}
	return n, err
}

// Trust keeps the connection from being closed for a newcomer. Beyond the limit it works on as a stranger's.
func (c *Conn) Trust() {
	l := c.listener
	l.mu.Lock()
	defer l.mu.Unlock()
	if trusted, open := l.open[c]; open && !trusted && l.trusted < l.limits.Trusted {
		l.open[c] = true
		l.trusted++
		l.dropStranger(c)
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
	l.dropStranger(c)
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
