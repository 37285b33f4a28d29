package peer

import (
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"siterelay/rtc/gate"
)

// tcpListener bounds ICE-TCP connections, gives each the placeholder as its local address, and closes them with itself.
type tcpListener struct {
	*gate.Listener
	placeholder func(ipv6 bool) netip.Addr
}

func newTCPListener(listener net.Listener, limit int, placeholder func(bool) netip.Addr) tcpListener {
	return tcpListener{gate.Listen(listener, gate.ICELimits(limit)), placeholder}
}

// Accept outlasts a shortage of file descriptors, since pion stops accepting at the first error.
func (l tcpListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // until some descriptor is closed
			continue
		}
		local := conn.LocalAddr().(*net.TCPAddr)
		isIPv6 := local.IP.To4() == nil
		shown := &net.TCPAddr{IP: l.placeholder(isIPv6).AsSlice(), Port: local.Port}
		return &tcpConn{Conn: conn.(*gate.Conn), local: shown}, nil
	}
}

func (l tcpListener) Close() error { return l.CloseAll() }

type tcpConn struct {
	*gate.Conn
	local    net.Addr
	answered sync.Once
}

func (c *tcpConn) LocalAddr() net.Addr { return c.local }

// Write trusts the connection, since pion answers only a check that is signed with an answer's password.
func (c *tcpConn) Write(p []byte) (int, error) {
	c.answered.Do(c.Trust)
	return c.Conn.Write(p)
}
