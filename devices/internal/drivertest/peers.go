package drivertest

import (
	"crypto/tls"
	"io"
	"net"
	"strings"
	"testing"

	"siterelay/devices/internal/simulate"
)

// Serve runs peer for each connection to the returned loopback address, until the test ends.
func Serve(t testing.TB, peer func(net.Conn)) string {
	t.Helper()
	server, err := simulate.Listen(peer)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server.Addr()
}

// ClosedPort returns a loopback address that refuses connections. The port stays taken, by an outgoing
// connection, so no other test can start listening on it.
func ClosedPort(t testing.TB) string {
	t.Helper()
	holder, err := net.Dial("tcp", Serve(t, func(c net.Conn) { _, _ = io.Copy(io.Discard, c) }))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = holder.Close() })
	return holder.LocalAddr().String()
}

func awaitQuery(c net.Conn) { _, _ = c.Read(make([]byte, 4096)) }

// answer sends first after the query, then repeats again without end.
func answer(first, again string) func(net.Conn) {
	return func(c net.Conn) {
		awaitQuery(c)
		_, err := io.WriteString(c, first)
		for block := []byte(strings.Repeat(again, 1024)); err == nil && len(block) > 0; {
			_, err = c.Write(block)
		}
	}
}

func reset(c net.Conn) {
	awaitQuery(c)
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	_ = c.(*net.TCPConn).SetLinger(0)
	_ = c.Close()
}
