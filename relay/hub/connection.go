package hub

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay"
	"siterelay/relay/retry"
)

const (
	// connectedPoll is how often the hub looks whether a lost connection is back.
	connectedPoll = 250 * time.Millisecond
	// refollowWait is the pause after a follower has failed.
	refollowWait = 750 * time.Millisecond
	// answersPerOrder is the room for each order's answer. The client's default takes half a megabyte for each.
	answersPerOrder = 1
)

// Run follows the stream until ctx ends.
func (h *Hub) Run(ctx context.Context) {
	defer h.configs.close()
	h.options.Access.KeepConnected(ctx, h.serve, h.notices.logFailure, nats.Name("siterelay hub"), nats.SyncQueueLen(answersPerOrder))
}

// serve is Run on one connection, which may be down at any time.
func (h *Hub) serve(ctx context.Context, conn *nats.Conn) error {
	h.conn.Store(conn)
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	if err := h.subscribeToBeats(conn); err != nil {
		return err
	}
	// Guests depend on the connection alone, so that they stay while the stream is away.
	var renewer sync.WaitGroup
	defer renewer.Wait()
	renewer.Go(func() { h.keepRenewingGrants(ctx) })

	for ctx.Err() == nil {
		if !conn.IsConnected() {
			h.notices.setStale(staleNoNATS)
			retry.Sleep(ctx, connectedPoll)
			continue
		}
		err := h.follow(ctx, js)
		if ctx.Err() == nil {
			h.reportFollowError(conn, err)
			retry.Sleep(ctx, refollowWait)
		}
	}
	h.notices.setStale(staleNoNATS)
	return nil
}

func (h *Hub) reportFollowError(conn *nats.Conn, err error) {
	// Without a connection, its loss is the cause, and has been logged.
	if conn.IsConnected() {
		h.notices.logFailure(err)
	}
	if errors.Is(err, relay.ErrUnavailable) {
		h.notices.setStale(staleCatchingUp) // the relay has its own notice about the disk
	} else {
		h.notices.setStale(staleNoNATS)
	}
}

// StreamOpened gives a channel that is closed once the hub first reads the stream, and takes beats.
func (h *Hub) StreamOpened() <-chan struct{} { return h.streamOpened }

func (h *Hub) noteStreamOpened() {
	select {
	case <-h.streamOpened:
	default:
		close(h.streamOpened)
	}
}
