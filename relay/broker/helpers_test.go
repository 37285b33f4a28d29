package broker

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay/join"
)

// patience bounds every wait. A passing test never waits it out.
const patience = 45 * time.Second

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testHub is a running Broker on loopback, with its log and a clock that a test can move.
type testHub struct {
	*Broker
	t    testing.TB
	dir  string
	stop func()

	mu     sync.Mutex
	logged bytes.Buffer
	ahead  time.Duration
}

func startHub(t testing.TB) *testHub {
	h := &testHub{t: t, dir: t.TempDir()}
	h.start()
	t.Cleanup(func() { h.stop() })
	return h
}

func (h *testHub) start() {
	h.t.Helper()
	log := slog.New(slog.NewTextHandler(h, &slog.HandlerOptions{Level: slog.LevelDebug}))
	opened, err := Open(Options{Dir: h.dir, Listen: "127.0.0.1:0", Log: log, Now: h.now})
	must(h.t, err)
	h.Broker = opened
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { opened.Run(ctx) })
	h.stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		opened.Close()
	})
}

func (h *testHub) restart() {
	h.t.Helper()
	h.stop()
	h.start()
}

func (h *testHub) Write(line []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.logged.Write(line)
}

func (h *testHub) logText() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.logged.String()
}

func (h *testHub) now() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return time.Now().Add(h.ahead)
}

func (h *testHub) advance(by time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ahead += by
}

func (h *testHub) code(name string, options AddOptions) join.Code {
	h.t.Helper()
	invitations, err := h.Add([]string{name}, options)
	must(h.t, err)
	code, err := join.ParseCode(invitations[0].Code)
	must(h.t, err)
	return code
}

func (h *testHub) join(name string) join.Credential {
	h.t.Helper()
	credential, err := join.Redeem(h.t.Context(), h.code(name, AddOptions{Replace: true}))
	must(h.t, err)
	return credential
}

// dial signs in with nats.go, once.
func (h *testHub) dial(credential join.Credential) (*nats.Conn, error) {
	conn, err := nats.Connect(credential.URL, nats.UserInfo(credential.Site, credential.Password),
		nats.Secure(h.authority.pin().TrustAsAuthority()), nats.CustomInboxPrefix(h.subjects.Inbox(cmp.Or(credential.Site, "nobody"))),
		nats.NoReconnect(), nats.Timeout(patience), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if err == nil {
		h.t.Cleanup(conn.Close)
	}
	return conn, err
}

func (h *testHub) connect(credential join.Credential) (*nats.Conn, jetstream.JetStream) {
	h.t.Helper()
	conn, err := h.dial(credential)
	must(h.t, err)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(patience))
	must(h.t, err)
	return conn, js
}

// stream connects as the hub does, and makes its stream if there is none.
func (h *testHub) stream() (*nats.Conn, jetstream.Stream) {
	h.t.Helper()
	access := h.Access()
	conn, err := nats.Connect(access.URL, nats.InProcessServer(access.InProcess), nats.UserInfo(access.User, ""), nats.NoReconnect(), nats.Timeout(patience))
	must(h.t, err)
	h.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(patience))
	must(h.t, err)
	stream, err := js.CreateStream(h.t.Context(), jetstream.StreamConfig{Name: "SITERELAY", Subjects: []string{h.subjects.Log("*")}})
	must(h.t, err)
	return conn, stream
}

// rawConn speaks NATS by hand, for what nats.go would not send.
type rawConn struct {
	net.Conn
	*bufio.Reader
}

// greet connects, and reads the greeting.
func (h *testHub) greet() net.Conn {
	h.t.Helper()
	conn, err := net.Dial("tcp", h.Listen())
	must(h.t, err)
	h.t.Cleanup(func() { conn.Close() })
	must(h.t, conn.SetDeadline(time.Now().Add(patience)))
	greeting, err := bufio.NewReader(conn).ReadString('\n')
	must(h.t, err)
	if !strings.Contains(greeting, `"tls_required":true`) {
		h.t.Fatalf("the greeting is %q", greeting)
	}
	return conn
}

// raw sends a CONNECT, and reads no answer.
func (h *testHub) raw(user, password string) rawConn {
	h.t.Helper()
	secure := tls.Client(h.greet(), h.authority.pin().TrustAsAuthority())
	connect, err := json.Marshal(join.Connect{User: user, Password: password, Headers: true, Protocol: 1})
	must(h.t, err)
	_, err = fmt.Fprintf(secure, "CONNECT %s\r\n", connect)
	must(h.t, err)
	return rawConn{secure, bufio.NewReader(secure)}
}

// answer sends text and a PING, and gives the first line that comes back, or "" if the hub hangs up.
func (c rawConn) answer(text string) string {
	fmt.Fprint(c, text+"PING\r\n")
	line, _ := c.ReadString('\n')
	return strings.TrimSpace(line)
}

func await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	ticks := time.Tick(5 * time.Millisecond)
	for deadline := time.Now().Add(patience); !holds(); <-ticks {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
