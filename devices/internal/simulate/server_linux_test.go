package simulate

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"syscall"
	"testing"
)

func greeter(t *testing.T) *Server {
	t.Helper()
	s, err := Listen(func(conn net.Conn) { _, _ = io.WriteString(conn, "hello") })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestASwitchedOffDeviceKeepsItsPort(t *testing.T) {
	s, elsewhere := greeter(t), greeter(t)
	if err := s.SetPower(false); err != nil {
		t.Fatal(err)
	}
	if _, err := net.Dial("tcp", s.Addr()); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Fatalf("a connection while off: %v", err)
	}
	// The kernel gives an outgoing connection any port that is free.
	outgoing := net.Dialer{LocalAddr: net.TCPAddrFromAddrPort(netip.MustParseAddrPort(s.Addr()))}
	if conn, err := outgoing.Dial("tcp", elsewhere.Addr()); err == nil {
		defer conn.Close()
	}
	if err := s.SetPower(true); err != nil {
		t.Fatal(err)
	}
	conn, err := net.Dial("tcp", s.Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if got, err := io.ReadAll(conn); string(got) != "hello" {
		t.Errorf("got %q, %v", got, err)
	}
}
