package senders

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"net/textproto"
	"os"
	"strings"

	"github.com/wneessen/go-mail/smtp"

	"siterelay/relay/alerts/internal/attempt"
	"siterelay/relay/internal/trust"
	"siterelay/relay/lazy"
)

// maxSessionBytes bounds all that a server says in one session. With its certificates, that is about 8 KB.
const maxSessionBytes = 256 << 10

// mailSession is one connection, for one letter. It uses the library's lower layer, since the upper one has
// time limits of its own, and does not say when the final dot has left.
type mailSession struct {
	client *Client
	server mailServer
	conn   net.Conn
	smtp   *smtp.Client
	// step is how far the session has come.
	step mailStep
	// secrets are kept out of errors, since a server may repeat what it was sent.
	secrets []string
}

// deliverLetter sends a letter over conn, and closes it. Only ctx limits the time.
func deliverLetter(ctx context.Context, client *Client, server mailServer, conn net.Conn, letter letter) error {
	defer conn.Close()
	unwatch := context.AfterFunc(ctx, func() { conn.Close() })
	defer unwatch()

	session := &mailSession{client: client, server: server, conn: &boundedConn{Conn: conn, left: maxSessionBytes}}
	err := session.run(ctx, letter)
	if err != nil {
		return session.explain(ctx, err)
	}
	return nil
}

func (s *mailSession) run(ctx context.Context, letter letter) error {
	if err := s.open(); err != nil {
		return err
	}
	defer s.quit()
	if err := s.hello(); err != nil {
		return err
	}
	if err := s.startTLS(); err != nil {
		return err
	}
	if err := s.signIn(ctx, letter); err != nil {
		return err
	}
	s.step = stepSender
	if err := s.smtp.Mail(letter.from); err != nil {
		return err
	}
	s.step = stepRecipient
	if err := s.smtp.Rcpt(letter.to); err != nil {
		return err
	}
	return s.sendContent(ctx, letter.content)
}

func (s *mailSession) open() (err error) {
	s.step = stepGreeting
	conn := s.conn
	if s.server.scheme == schemeTLS {
		conn = tls.Client(conn, s.tlsConfig())
	}
	s.smtp, err = smtp.NewClient(conn, s.server.host)
	return err
}

// quit waits for no answer, which could change nothing.
func (s *mailSession) quit() { _ = s.smtp.Text.PrintfLine("QUIT") }

func (s *mailSession) hello() error {
	s.step = stepHello
	var busy temporaryReply
	s.smtp.ErrorHandlerRegistry.SetDefaultHandler(&busy)
	hostname, _ := os.Hostname() // Without one, the address serves.
	err := s.smtp.Hello(helloName(hostname, ipOf(s.conn.LocalAddr())))
	if busy.reply != nil {
		return busy.reply
	}
	return err
}

// temporaryReply notes a 4xx. The library follows any failed EHLO with HELO, after which a server
// that is only busy would seem to have no STARTTLS and no sign-in.
type temporaryReply struct{ reply *textproto.Error }

func (t *temporaryReply) HandleError(_, _ string, _ *textproto.Conn, err error) error {
	if reply, isReply := errors.AsType[*textproto.Error](err); isReply && reply.Code/100 == 4 {
		t.reply = reply
	}
	return err
}

var (
	fullName    = lazy.Regexp(`^([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z]+$`)
	privateName = lazy.Regexp(`\.(local|localdomain|localhost|lan|home|internal|arpa)$`)
)

// helloName gives the host's name if that is a full one, and otherwise an address literal (RFC 5321, 4.1.4).
func helloName(hostname string, own netip.Addr) string {
	hostname = strings.TrimSuffix(strings.ToLower(hostname), ".")
	switch {
	case fullName.MatchString(hostname) && !privateName.MatchString(hostname):
		return hostname
	case own.Is4():
		return "[" + own.String() + "]"
	}
	return "[IPv6:" + own.WithZone("").String() + "]"
}

func ipOf(address net.Addr) netip.Addr {
	tcp, _ := address.(*net.TCPAddr)
	return tcp.AddrPort().Addr().Unmap()
}

func (s *mailSession) startTLS() error {
	if s.server.scheme != schemeStartTLS {
		return nil
	}
	s.step = stepStartTLS
	if isOffered, _ := s.smtp.Extension("STARTTLS"); !isOffered {
		return mailError(attempt.Denied, "it offers no STARTTLS, which smtp:// requires; smtp+plain:// sends unencrypted")
	}
	return s.smtp.StartTLS(s.tlsConfig())
}

func (s *mailSession) tlsConfig() *tls.Config {
	config := trust.Config(s.client.target.CA)
	config.ServerName = s.server.host
	return config
}

func (s *mailSession) sendContent(ctx context.Context, content []byte) error {
	s.step = stepData
	text := s.smtp.Text
	if err := text.PrintfLine("DATA"); err != nil {
		return err
	}
	if _, _, err := text.ReadResponse(354); err != nil {
		return err
	}
	body := text.DotWriter()
	if _, err := body.Write(content); err != nil {
		return err
	}
	if err := body.Close(); err != nil {
		return err
	}
	attempt.MarkSent(ctx)
	s.step = stepSent
	_, _, err := text.ReadResponse(2) // Any 2xx.
	return err
}

// boundedConn fails once too much has been read from it. The library would keep an endless answer in memory.
type boundedConn struct {
	net.Conn
	left int
}

func (c *boundedConn) Read(buffer []byte) (int, error) {
	if c.left <= 0 {
		return 0, errors.New("its answer does not end")
	}
	n, err := c.Conn.Read(buffer)
	c.left -= n
	return n, err
}
