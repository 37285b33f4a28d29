package broker

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"siterelay/relay/join"
)

// chunkBytes is how much goes to a site at a time. It is small, since each link keeps that much.
const chunkBytes = 4 << 10

// link is a connection of a site that has signed in.
type link struct {
	gate    *gate
	share   *share
	conn    net.Conn
	reader  *bufio.Reader
	connect join.Connect
	// cut closes the connection. It does not wait.
	cut func()
}

// carry joins the site to the server until either hangs up or ctx ends.
func (l *link) carry(ctx context.Context) {
	defer l.gate.detach(l)
	if l.gate.spend(ctx, l, signInCost) != nil {
		return
	}
	inner, err := l.gate.server.InProcessConn()
	if err != nil {
		return
	}
	defer inner.Close()
	context.AfterFunc(ctx, func() { inner.Close() })
	if l.signInToServer(inner) != nil {
		return
	}

	var downward sync.WaitGroup
	downward.Go(func() {
		// Only a pipe that the link itself has closed leaves the site's end open, for a last word.
		if err := l.copyToSite(inner); !errors.Is(err, io.ErrClosedPipe) {
			l.cut()
		}
	})
	f := newFilter(l.gate.subjects, l.connect.User)
	err = f.copy(inner, l.reader, func(size int) error { return l.gate.spend(ctx, l, lineCost+size) })
	inner.Close()
	downward.Wait()
	if refusal, refused := errors.AsType[violation](err); refused {
		l.gate.logRefusal("a site was cut off for what it sent", "site", l.connect.User, "error", refusal)
		_ = l.write(fmt.Appendf(nil, "-ERR 'Permissions Violation: %s'\r\n", refusal)) // It is cut off either way.
	}
}

// signInToServer drops the server's greeting, since the site has had one, and names the site. The password goes no further.
func (l *link) signInToServer(inner net.Conn) error {
	if _, err := bufio.NewReader(inner).ReadSlice('\n'); err != nil {
		return err
	}
	l.connect.Password = ""
	connect, _ := json.Marshal(l.connect) // Strings and flags always encode.
	_, err := fmt.Fprintf(inner, "CONNECT %s\r\n", connect)
	return err
}

func (l *link) copyToSite(inner net.Conn) error {
	chunk := make([]byte, chunkBytes)
	for {
		n, err := inner.Read(chunk)
		if err != nil {
			return err
		}
		if err := l.write(chunk[:n]); err != nil {
			return err
		}
	}
}

func (l *link) write(data []byte) error {
	if err := l.conn.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	_, err := l.conn.Write(data)
	return err
}
