package join

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"siterelay/relay/pin"
	"siterelay/relay/retry"
)

const (
	// stepTimeout bounds the opening of a connection, and then its answer.
	stepTimeout = 10 * time.Second
	// headStart is how long an address is tried before the next one is tried too.
	headStart = 300 * time.Millisecond
	// maxLine has room for the INFO of a large cluster.
	maxLine = 16 << 10
)

// hubConn is a connection to a server that has shown the pinned certificate.
type hubConn struct {
	*tls.Conn
	address string
}

// dialFirst gives a connection to the first of a code's addresses at which its hub answers.
func dialFirst(ctx context.Context, code Code) (*hubConn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		hub *hubConn
		err error
	}
	results := make(chan result)
	for i, address := range code.Addresses {
		go func() {
			retry.Sleep(ctx, time.Duration(i)*headStart)
			hub, err := dial(ctx, address, code.Pin)
			if err != nil {
				err = fmt.Errorf("%s: %w", address, err)
			}
			results <- result{hub, err}
		}()
	}
	var first *hubConn
	var failures []error
	for range code.Addresses {
		switch r := <-results; {
		case r.err != nil:
			failures = append(failures, r.err)
		case first == nil:
			first = r.hub
			cancel()
		default:
			r.hub.NetConn().Close()
		}
	}
	if first == nil {
		return nil, explain(failures)
	}
	return first, nil
}

func explain(failures []error) error {
	var causes []string
	for _, failure := range failures {
		if errors.Is(failure, ErrOtherHub) {
			return failure
		}
		causes = append(causes, failure.Error())
	}
	return fmt.Errorf("%w (%s). Check that it runs, and that its port is open to this machine; the code is still good",
		ErrUnreachable, strings.Join(causes, "; "))
}

func dial(ctx context.Context, address string, authority pin.Fingerprint) (*hubConn, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return nil, failure.Err // without the address, which the caller gives
	}
	if err != nil {
		return nil, err
	}
	secure := tls.Client(conn, authority.TrustAsAuthority())
	greeting, err := readLine(ctx, conn)
	switch {
	case err != nil:
		err = fmt.Errorf("no hub answers there: %w", err)
	case !strings.HasPrefix(greeting, "INFO "):
		err = errors.New("the server there is not a hub")
	default:
		err = secure.HandshakeContext(ctx)
	}
	if err != nil {
		conn.Close()
		if errors.Is(err, pin.ErrOther) {
			return nil, ErrOtherHub
		}
		return nil, err
	}
	return &hubConn{secure, address}, nil
}

// signIn gives the first line of the answer, and closes the connection.
func (c *hubConn) signIn(ctx context.Context, user, password string) (string, error) {
	defer c.Close()
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	connect, _ := json.Marshal(Connect{User: user, Password: password}) // Strings always encode.
	if _, err := fmt.Fprintf(c, "CONNECT %s\r\nPING\r\n", connect); err != nil {
		return "", err
	}
	return readLine(ctx, c)
}

// readLine drops whatever follows the line.
func readLine(ctx context.Context, conn net.Conn) (string, error) {
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })() // It fails only once closed.
	line, err := bufio.NewReaderSize(conn, maxLine).ReadSlice('\n')
	if err != nil {
		return "", err
	}
	return string(line), nil
}
