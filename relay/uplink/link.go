package uplink

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Link is as much of NATS as a gateway sends through, so that a simulation can stand in for it.
type Link interface {
	IsConnected() bool
	// Publish is best effort, and FlushTimeout waits for what was published to arrive.
	Publish(subject string, data []byte) error
	FlushTimeout(time.Duration) error
	// Store returns once the stream has the message. A repeat of an id is dropped.
	Store(ctx context.Context, subject, id string, data []byte) error
}

type natsLink struct {
	*nats.Conn
	stream jetstream.JetStream
}

func (l natsLink) Store(ctx context.Context, subject, id string, data []byte) error {
	_, err := l.stream.Publish(ctx, subject, data, jetstream.WithMsgID(id), jetstream.WithRetryAttempts(0))
	return err
}
