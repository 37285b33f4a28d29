package hub

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/devices"
	"siterelay/relay"
)

type forgetting struct {
	site string
	done chan error
}

// Forget removes a site that has closed from this hub, and its messages from the stream.
// The error is ErrNoSite or ErrSpeaking, or wraps relay.ErrUnavailable.
func (h *Hub) Forget(ctx context.Context, site string) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	request := forgetting{site: site, done: make(chan error, 1)}
	select {
	case h.forgets <- request:
		return <-request.done
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", relay.ErrUnavailable, errNoNATS)
	}
}

func (f *follower) forget(ctx context.Context, request forgetting) (err error) {
	s := f.mirror.sites[request.site]
	switch {
	case s == nil:
		request.done <- ErrNoSite
	case s.shown.State != devices.Offline:
		request.done <- ErrSpeaking
	default:
		ctx, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		if err = f.stream.Purge(ctx, jetstream.WithPurgeSubject(f.subjects.Log(s.name))); err != nil {
			request.done <- fmt.Errorf("%w: purge the site's messages: %w", relay.ErrUnavailable, err)
			return err
		}
		err = f.store(func(stage relay.Stage) { f.mirror.forget(stage, s) })
		f.reaches.forget(s.name)
		request.done <- err
	}
	return err
}
