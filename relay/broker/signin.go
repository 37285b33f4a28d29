package broker

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"golang.org/x/time/rate"

	"siterelay/relay/join"
	"siterelay/relay/platform"
	"siterelay/relay/retry"
)

const (
	// signInTimeout is how long a connection has to sign in.
	signInTimeout = 10 * time.Second
	// maxSignInBytes is several times what TLS and CONNECT take.
	maxSignInBytes = 16 << 10
	// maxLine bounds a line of the protocol, and a message's header.
	maxLine = 2048
	// Handshakes are paced, so that strangers cannot take the processor from the sites that are in.
	handshakesPerSecond = 300
	handshakeBurst      = 100
	// acceptPause follows a failure to accept, as when there are no descriptors left.
	acceptPause = 100 * time.Millisecond
)

// gate takes connections for as long as one Run lasts.
type gate struct {
	*Broker
	tls        *tls.Config
	waiting    *waitingRoom
	handshakes *pacer
	// refusals keeps strangers from filling the log.
	refusals *rate.Limiter
}

// Run serves sites until ctx ends, and then closes their connections.
func (b *Broker) Run(ctx context.Context) {
	if b.listener == nil {
		return
	}
	g := &gate{
		Broker: b,
		tls: &tls.Config{
			MinVersion:             tls.VersionTLS13,
			GetCertificate:         func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return b.certificate.Load(), nil },
			SessionTicketsDisabled: true,
		},
		waiting:    newWaitingRoom(min(maxWaiting, platform.DescriptorLimit()/8)),
		handshakes: newPacer(handshakesPerSecond, handshakeBurst),
		refusals:   rate.NewLimiter(rate.Every(time.Minute), 10),
	}
	addresses, _ := b.Addresses("") // Open has checked them.
	b.log.Info("listening for sites", "sites_listen", b.Listen(), "address", strings.Join(addresses, ","))
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { b.server.supervise(ctx) })
	context.AfterFunc(ctx, func() { b.listener.Close() })
	for {
		conn, err := b.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			g.logRefusal("cannot take a site's connection", "error", err)
			retry.Sleep(ctx, acceptPause)
			continue
		}
		ctx, cut := context.WithCancel(ctx)
		context.AfterFunc(ctx, func() { conn.Close() })
		place := g.waiting.enter(addressOf(conn.RemoteAddr()).Addr(), cut)
		workers.Go(func() {
			defer cut()
			link, err := g.signIn(ctx, conn, place)
			g.waiting.leave(place)
			if err == nil {
				link.carry(ctx)
			}
		})
	}
}

func (g *gate) logRefusal(message string, attributes ...any) {
	if g.refusals.Allow() {
		g.log.Warn(message, attributes...)
	}
}

var errJoinAnswered = errors.New("a join ends with its answer")

// signIn gives the link of a site that has shown its password. The caller must carry it.
func (g *gate) signIn(ctx context.Context, conn net.Conn, place *place) (*link, error) {
	timeout := time.AfterFunc(signInTimeout, place.cut)
	defer timeout.Stop()
	limited := &limitedConn{Conn: conn, left: maxSignInBytes}
	secure, err := g.handshake(ctx, limited, place)
	if err != nil {
		return nil, err
	}
	reader := bufio.NewReaderSize(secure, maxLine)
	connect, err := readConnect(reader)
	if err != nil {
		return nil, err
	}
	from := conn.RemoteAddr().String()
	if connect.User == join.User {
		g.answerJoin(secure, connect.Password, from)
		return nil, errJoinAnswered
	}
	l := &link{gate: g, conn: secure, reader: reader, connect: connect, cut: place.cut}
	hash, err := g.authenticate(connect.User, connect.Password, from)
	if err == nil {
		err = g.attach(l, hash)
	}
	if err != nil {
		g.refuse(secure, connect.User, from, err)
		return nil, err
	}
	limited.left = math.MaxInt64
	return l, nil
}

// handshake greets as NATS does, and then begins TLS.
func (g *gate) handshake(ctx context.Context, conn net.Conn, place *place) (*tls.Conn, error) {
	const greeting = `INFO {"server_id":"siterelay","server_name":"siterelay","version":%q,"proto":1,"headers":true,` +
		`"auth_required":true,"tls_required":true,"jetstream":true,"max_payload":%d}` + "\r\n"
	if _, err := fmt.Fprintf(conn, greeting, server.VERSION, maxPayload); err != nil {
		return nil, err
	}
	// This is called with the client's whole hello, and before any costly step.
	onHello := func(*tls.ClientHelloInfo) (*tls.Config, error) {
		g.waiting.noteHello(place)
		_, err := g.handshakes.take(ctx, 1)
		return g.tls, err
	}
	secure := tls.Server(conn, &tls.Config{MinVersion: tls.VersionTLS13, GetConfigForClient: onHello})
	return secure, secure.Handshake()
}

func readConnect(reader *bufio.Reader) (join.Connect, error) {
	line, err := reader.ReadSlice('\n')
	if err != nil {
		return join.Connect{}, err
	}
	verb, text, _ := strings.Cut(string(line), " ")
	if !strings.EqualFold(verb, "CONNECT") {
		return join.Connect{}, errNotAuthorized
	}
	var connect join.Connect
	err = json.Unmarshal([]byte(text), &connect)
	return connect, err
}

func (g *gate) answerJoin(conn io.Writer, secret, from string) {
	offer, err := g.offer(secret)
	switch {
	case err != nil:
		g.logRefusal("a site cannot join", "address", from, "error", err)
	case offer.Refusal != "":
		g.logRefusal("a join code was refused", "address", from, "reason", offer.Refusal)
	}
	text, _ := json.Marshal(offer)                      // Strings always encode.
	fmt.Fprintf(conn, "%s%s\r\n", join.OfferVerb, text) // If it is lost, the code is still good.
}

func (g *gate) refuse(conn io.Writer, user, from string, cause error) {
	// An unknown name may be a password in the wrong place.
	if _, known := g.current().Sites[user]; !known {
		user = "(not one of this hub's)"
	}
	g.logRefusal("a connection was refused", "site", user, "address", from, "error", cause)
	if errors.Is(cause, errNotAuthorized) {
		fmt.Fprint(conn, join.NotAuthorized)
		return
	}
	fmt.Fprint(conn, "-ERR 'The Hub Cannot Store The Credential'\r\n")
}

// limitedConn ends after it has given a number of bytes.
type limitedConn struct {
	net.Conn
	left int64
}

func (c *limitedConn) Read(buffer []byte) (int, error) {
	if c.left <= 0 {
		return 0, io.EOF
	}
	n, err := c.Conn.Read(buffer[:min(int64(len(buffer)), c.left)])
	c.left -= int64(n)
	return n, err
}
