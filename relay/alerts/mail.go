package alerts

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/wneessen/go-mail"

	"siterelay/relay/escape"
)

// errPartly is not retried, or one dead mailbox would flood the others.
var errPartly = errors.New("only some recipients were reached")

// sendMail gives each recipient a letter of their own, since one refused address fails a whole letter.
func (c Channel) sendMail(ctx context.Context, m message) error {
	var letters []*mail.Msg
	for _, to := range c.To {
		letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
		if err := errors.Join(letter.From(c.From), letter.To(to)); err != nil {
			return err
		}
		letter.Subject(escape.Header(m.title))
		letter.SetGenHeader("Auto-Submitted", "auto-generated") // No out-of-office replies.
		letter.SetBodyString(mail.TypeTextPlain, strings.TrimSpace(m.body+"\n\n"+m.link)+"\n")
		letters = append(letters, letter)
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := c.mailClient(ctx)
	if err != nil {
		return err
	}
	err = client.DialAndSendWithContext(ctx, letters...)
	delivered := 0
	for _, letter := range letters {
		if letter.IsDelivered() {
			delivered++
		}
	}
	switch delivered {
	case len(letters):
		return nil // A server that hangs up rudely has the letters all the same.
	case 0:
		return err
	}
	return fmt.Errorf("%w: %w", errPartly, err)
}

// mailClient dials by itself, since the library heeds a context only until it has connected.
func (c Channel) mailClient(ctx context.Context) (*mail.Client, error) {
	server, err := url.Parse(c.URL)
	if err != nil {
		return nil, errors.New("the URL is malformed")
	}
	port, startTLS, dial := "587", mail.TLSMandatory, (&net.Dialer{}).DialContext
	switch server.Scheme {
	case "smtps":
		port, startTLS, dial = "465", mail.NoTLS, (&tls.Dialer{}).DialContext
	case "smtp+plain":
		port, startTLS = "25", mail.NoTLS
	}
	options := []mail.Option{
		mail.WithTLSPolicy(startTLS),
		mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) {
			conn, err := dial(ctx, "tcp", net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), port)))
			if err == nil {
				context.AfterFunc(ctx, func() { conn.Close() })
			}
			return conn, err
		}),
	}
	if c.User != "" {
		options = append(options, mail.WithUsername(c.User), mail.WithPassword(c.Password),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin, mail.SMTPAuthCramMD5))
	}
	return mail.NewClient(server.Hostname(), options...)
}
