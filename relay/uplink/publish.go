package uplink

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay/internal/backhaul"
	"siterelay/relay/retry"
)

const (
	retryWait = 500 * time.Millisecond
	// introductionWait lets a hub learn this gateway's clock, and notice a duplicate of it, before any state arrives.
	introductionWait = 500 * time.Millisecond
	// The wait for an acknowledgement starts short, for a cluster that lost its leader, and grows for a slow link.
	minAckWait = 2 * time.Second
	maxAckWait = 30 * time.Second
)

// publish repeats one entry until the stream has it, or ctx ends. The stream drops a repeat by its id.
func (s *sender) publish(ctx context.Context, id string, entry backhaul.Entry) error {
	entry.Host = s.host
	data := backhaul.Encode(entry)
	// Ids are shared by all sites. The epoch, which no other site can read, keeps one from using up another's.
	id = s.options.Site + ":" + s.epoch + ":" + id
	for ctx.Err() == nil {
		if s.link.IsConnected() {
			s.introduce(ctx)
			if err := s.store(ctx, id, data); err == nil {
				return nil
			}
		}
		retry.Sleep(ctx, retryWait)
	}
	return ctx.Err()
}

// introduce sends a beat ahead of the connection's first entry.
func (s *sender) introduce(ctx context.Context) {
	if s.introduced {
		return
	}
	s.introduced = true
	s.sendBeat(s.link)
	retry.Sleep(ctx, introductionWait)
}

// store makes one attempt, and notes how it went.
func (s *sender) store(ctx context.Context, id string, data []byte) error {
	attemptCtx, cancel := context.WithTimeout(ctx, s.ackWait)
	defer cancel()
	err := s.link.Store(attemptCtx, s.subjects.Log(s.options.Site), id, data)
	s.storeRefused.Store(errors.As(err, new(*jetstream.APIError)))
	switch {
	case err == nil:
		s.ackWait = max(minAckWait, s.ackWait/2)
		s.health.stored()
	case ctx.Err() != nil: // Stopping is no failure of the stream's.
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		s.health.storeFailed(fmt.Errorf("there is no stream %s yet: a hub creates it", s.options.Access.StreamName()))
	case errors.Is(err, context.DeadlineExceeded):
		s.ackWait = min(2*s.ackWait, maxAckWait)
		s.health.storeFailed(errors.New("the stream does not acknowledge"))
	default:
		s.health.storeFailed(err)
	}
	return err
}
