package hub

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/devices"
	"siterelay/relay"
)

type forgetRequest struct {
	site  string
	reply chan<- error
}

// Forget removes a site that has closed from this hub, and its messages from the stream.
// The error is ErrNoSite or ErrSpeaking, or wraps relay.ErrUnavailable.
func (h *Hub) Forget(ctx context.Context, site string) error {
	ctx, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	reply := make(chan error, 1)
	select {
	case h.forgetRequests <- forgetRequest{site: site, reply: reply}:
		return <-reply
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", relay.ErrUnavailable, errNoNATS)
	}
}

// handleForget answers a request. A refusal is only the caller's error, while a failure also ends the follower.
func (f *follower) handleForget(ctx context.Context, request forgetRequest) error {
	state, found := f.tracker.State(request.site)
	switch {
	case !found:
		request.reply <- ErrNoSite
		return nil
	case state != devices.Offline:
		request.reply <- ErrSpeaking
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	subject := f.hub.subjects.Log(request.site)
	if err := f.stream.Purge(ctx, jetstream.WithPurgeSubject(subject)); err != nil {
		request.reply <- fmt.Errorf("%w: purge the site's messages: %w", relay.ErrUnavailable, err)
		return err
	}
	err := f.tracker.Forget(request.site)
	f.hub.freshness.remove(request.site)
	request.reply <- err
	return err
}
