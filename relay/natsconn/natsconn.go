// Package natsconn keeps a connection to a NATS server open, for a gateway's uplink or a hub.
// Start at Access.KeepConnected.
package natsconn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"siterelay/relay/pin"
	"siterelay/relay/retry"
)

// redialWait is the pause after a connection has been closed for good.
const redialWait = 3 * time.Second

// Access is how to reach a NATS server. Only URL is required.
type Access struct {
	// URL is one server, or several with commas between.
	URL string
	// Stream is the name of the JetStream stream.
	Stream string

	User, Password  string
	CredentialsFile string
	// CAFile holds the authority that signed the server's certificate. CertFile and KeyFile are the client's own.
	CAFile, CertFile, KeyFile string
	// Pin is the fingerprint of that authority, in hex, in place of CAFile.
	Pin string
	// InProcess, if set, is a server in this process. No socket is opened.
	InProcess nats.InProcessConnProvider
}

// StreamName is Stream, or its default.
func (a Access) StreamName() string { return cmp.Or(a.Stream, "SITERELAY") }

// KeepConnected calls use with a connection until ctx ends, and again with a new one whenever that is closed for good.
// The connection reconnects by itself, and may be down at any time. failed is told every cause, from any goroutine.
func (a Access) KeepConnected(ctx context.Context, use func(context.Context, *nats.Conn) error, failed func(error), extra ...nats.Option) {
	for ctx.Err() == nil {
		err := a.connect(ctx, use, failed, extra)
		if err != nil && ctx.Err() == nil {
			failed(err)
		}
		retry.Sleep(ctx, redialWait)
	}
}

// connect calls use with one connection, and with a context that ends when that is closed for good.
func (a Access) connect(ctx context.Context, use func(context.Context, *nats.Conn) error, failed func(error), extra []nats.Option) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	conn, err := nats.Connect(a.URL, slices.Concat(a.credentials(), reconnectOptions(), errorHandlers(failed, end), extra)...)
	if err != nil {
		return err
	}
	defer conn.Close()
	err = use(ctx, conn)
	return cmp.Or(context.Cause(ctx), err)
}

func (a Access) credentials() (options []nats.Option) {
	if a.CredentialsFile != "" {
		options = append(options, nats.UserCredentials(a.CredentialsFile))
	}
	if a.User != "" {
		options = append(options, nats.UserInfo(a.User, a.Password))
	}
	if a.CAFile != "" {
		options = append(options, nats.RootCAs(a.CAFile))
	}
	if a.Pin != "" {
		authority, _ := pin.Parse(a.Pin) // One that cannot be read is zero, which no server has.
		options = append(options, nats.Secure(authority.TrustAsAuthority()))
	}
	if a.InProcess != nil {
		options = append(options, nats.InProcessServer(a.InProcess))
	}
	if a.CertFile != "" {
		options = append(options, nats.ClientCert(a.CertFile, a.KeyFile))
	}
	return options
}

// reconnectOptions make the client notice a dead server, and try again for ever.
func reconnectOptions() []nats.Option {
	return []nats.Option{
		nats.RetryOnFailedConnect(true),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(500 * time.Millisecond),
		nats.ReconnectJitter(time.Second, time.Second),
		nats.Timeout(5 * time.Second),
		nats.PingInterval(10 * time.Second),
		nats.FlusherTimeout(10 * time.Second),
		// No buffer: what could not be sent is sent afresh from the log, and a beat would be untrue by the time it left.
		nats.ReconnectBufSize(-1),
	}
}

// errorHandlers call failed for what the client recovers from, and end for what only a new connection mends.
func errorHandlers(failed, end func(error)) []nats.Option {
	disconnected := func(_ *nats.Conn, err error) {
		if err != nil {
			failed(err)
		}
	}
	return []nats.Option{
		nats.DisconnectErrHandler(disconnected),
		nats.ReconnectErrHandler(disconnected),
		nats.ClosedHandler(func(conn *nats.Conn) { end(cmp.Or(conn.LastError(), nats.ErrConnectionClosed)) }),
		nats.ErrorHandler(func(conn *nats.Conn, _ *nats.Subscription, err error) {
			switch {
			case errors.Is(err, nats.ErrPermissionViolation):
				// A refused subscription stays refused on this connection, even once the server's config is mended.
				end(err)
			case errors.Is(err, nats.ErrSlowConsumer):
				// Whatever was dropped is repeated or asked for again.
			default:
				disconnected(conn, err)
			}
		}),
	}
}
