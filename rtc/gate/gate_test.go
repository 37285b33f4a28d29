package gate

import (
	"errors"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

// arrivals is a listener whose connections come from the addresses that are sent to it.
type arrivals chan string

type arrival struct {
	net.Conn
	from string
}

func (a arrival) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(a.from)} }

func (arrivals) Close() error   { return nil }
func (arrivals) Addr() net.Addr { return nil }

func (a arrivals) Accept() (net.Conn, error) {
	ours, _ := net.Pipe()
	return arrival{ours, <-a}, nil
}

// advance moves the fake clock.
func advance(d time.Duration) { time.Sleep(d) }

func connect(l *Listener, from string) *Conn {
	advance(time.Millisecond)
	l.Listener.(arrivals) <- from
	conn, _ := l.Accept()
	return conn.(*Conn)
}

func isOpen(conn *Conn) bool { return conn.SetDeadline(time.Time{}) == nil }

func TestAFloodClosesOnlyItsOwnConnections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := Listen(make(arrivals, 1), Limits{Untrusted: 4, Trusted: 1})
		const flooder = "192.0.2.1"
		slow, trusted, beyond := connect(l, "192.0.2.2"), connect(l, flooder), connect(l, flooder)
		trusted.Trust()
		beyond.Trust()
		var flood []*Conn
		for range 300 {
			flood = append(flood, connect(l, flooder))
		}
		if !isOpen(slow) || !isOpen(trusted) || isOpen(beyond) || isOpen(flood[296]) || !isOpen(flood[297]) {
			t.Errorf("open: slow %v, trusted %v, beyond the limit %v", isOpen(slow), isOpen(trusted), isOpen(beyond))
		}
		if err := trusted.Close(); err != nil || l.trusted != 0 || len(l.open) != 4 {
			t.Errorf("%v, with %d trusted of %d", err, l.trusted, len(l.open))
		}
		if err := errors.Join(l.CloseAll(), slow.Close()); err != nil || isOpen(flood[299]) {
			t.Errorf("after the end: %v", err)
		}
	})
}

func TestAClientAtTheFloodsAddressHasTimeToShowAToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, floodSends := range []bool{false, true} {
			l := Listen(make(arrivals, 1), Limits{Untrusted: 4})
			alike, unlike := connect(l, "192.0.2.1"), connect(l, "192.0.2.1")
			alike.hasSent.Store(floodSends)
			unlike.hasSent.Store(!floodSends)
			for range 100 {
				connect(l, "192.0.2.1").hasSent.Store(floodSends)
				if had := time.Since(alike.arrived); !isOpen(alike) && had < evictionGrace {
					t.Fatalf("closed after %s", had)
				}
			}
			if isOpen(alike) || !isOpen(unlike) {
				t.Errorf("the flood sends %v: one like it is open %v, and one unlike it %v", floodSends, isOpen(alike), isOpen(unlike))
			}
		}
	})
}
