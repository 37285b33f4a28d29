package backhaul

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// Access is how to reach a NATS server. Only URL is required.
type Access struct {
	// URL is one server, or several with commas between.
	URL                                        string
	CredentialsFile, CAFile, CertFile, KeyFile string
	User, Password                             string
	Stream                                     string
}

// StreamName is Stream, or its default.
func (a Access) StreamName() string { return cmp.Or(a.Stream, "SITERELAY") }

// Subjects are those of the stream.
func (a Access) Subjects() Subjects { return Subjects(strings.ToLower(a.StreamName())) }

const redialWait = 3 * time.Second

// Keep calls use with a connection until ctx ends, and with a new one whenever that is closed for good.
// The connection reconnects by itself, and may be down at any time. failed hears every cause, from any goroutine.
func (a Access) Keep(ctx context.Context, use func(context.Context, *nats.Conn) error, failed func(error), extra ...nats.Option) {
	for ctx.Err() == nil {
		if err := a.once(ctx, use, failed, extra); err != nil && ctx.Err() == nil {
			failed(err)
		}
		Pause(ctx, redialWait)
	}
}

func (a Access) once(ctx context.Context, use func(context.Context, *nats.Conn) error, failed func(error), extra []nats.Option) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	lost := func(_ *nats.Conn, err error) {
		if err != nil {
			failed(err)
		}
	}
	options := append(a.credentials(),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(500*time.Millisecond), nats.ReconnectJitter(time.Second, time.Second), nats.Timeout(5*time.Second),
		// What could not be sent is sent afresh from the log. A buffered beat would be a lie by the time it left.
		nats.ReconnectBufSize(-1),
		nats.PingInterval(10*time.Second), nats.FlusherTimeout(10*time.Second),
		nats.DisconnectErrHandler(lost), nats.ReconnectErrHandler(lost),
		nats.ClosedHandler(func(conn *nats.Conn) { end(cmp.Or(conn.LastError(), nats.ErrConnectionClosed)) }),
		nats.ErrorHandler(func(conn *nats.Conn, _ *nats.Subscription, err error) {
			// A refused subscription stays refused on this connection, even once the server's config is mended.
			if errors.Is(err, nats.ErrPermissionViolation) {
				end(err)
			} else if !errors.Is(err, nats.ErrSlowConsumer) {
				lost(conn, err)
			}
		}),
	)
	conn, err := nats.Connect(a.URL, append(options, extra...)...)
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
	if a.CertFile != "" {
		options = append(options, nats.ClientCert(a.CertFile, a.KeyFile))
	}
	return options
}

// Pause waits, or returns early when ctx ends.
func Pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
