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
	return listen(t, peer).Addr()
}

// ClosedPort returns a loopback address that refuses connections, and that no other test is given.
func ClosedPort(t testing.TB) string {
	t.Helper()
	server := listen(t, func(net.Conn) {})
	if err := server.SetPower(false); err != nil {
		t.Fatal(err)
	}
	return server.Addr()
}

func listen(t testing.TB, peer func(net.Conn)) *simulate.Server {
	t.Helper()
	return Start(t, func() (*simulate.Server, error) { return simulate.Listen(peer) })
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

// reset ends a connection of the Suite with a TCP reset.
func reset(c net.Conn) {
	awaitQuery(c)
	c = c.(notifyingConn).Conn
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	_ = c.(*net.TCPConn).SetLinger(0)
	_ = c.Close()
}

// Start starts a simulator, and closes it when the test ends.
func Start[S io.Closer](t testing.TB, start func() (S, error)) S {
	t.Helper()
	simulator, err := start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = simulator.Close() })
	return simulator
}
