package hub

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/devices"
	"siterelay/relay"
)

type forgetRequest struct {
	site string
	// isRemoved says that the site's credential has ended, so that it cannot come back.
	isRemoved bool
	reply     chan<- error
}

// Forget removes a site that has closed from this hub, and its messages from the stream.
// The error is ErrNoSite, ErrSpeaking or ErrNotJoined, or wraps relay.ErrUnavailable.
func (h *Hub) Forget(ctx context.Context, site string) error {
	return h.askToForget(ctx, forgetRequest{site: site})
}

// Remove is Forget for a site in any state, once the Roster has it no more.
func (h *Hub) Remove(ctx context.Context, site string) error {
	return h.askToForget(ctx, forgetRequest{site: site, isRemoved: true})
}

func (h *Hub) askToForget(ctx context.Context, request forgetRequest) error {
	ctx, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	reply := make(chan error, 1)
	request.reply = reply
	select {
	case h.forgetRequests <- request:
		return <-reply
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", relay.ErrUnavailable, errNoNATS)
	}
}

// handleForget answers a request. A refusal is only the caller's error, while a failure also ends the follower.
func (f *follower) handleForget(ctx context.Context, request forgetRequest) error {
	if refusal := f.startForget(request); refusal != nil {
		request.reply <- refusal
		return nil //nolint:nilerr // The caller has the refusal.
	}
	err := f.forget(ctx, request.site)
	// The site may have been added again meanwhile.
	f.rosterChanged = f.hub.alreadyChanged()
	request.reply <- err
	return err
}

// startForget deletes the copy of the site's config, unless the site keeps a credential: a silent one may soon need it.
// The copy goes first, so that a kill leaves a site that can be removed again, and no copy of one that is gone.
func (f *follower) startForget(request forgetRequest) error {
	refusal := f.checkForget(request)
	if request.isRemoved || refusal == nil && !f.hub.GivesCodes() {
		if err := f.hub.configs.forget(request.site); err != nil {
			return fmt.Errorf("%w: %w", relay.ErrUnavailable, err)
		}
	}
	return refusal
}

func (f *follower) checkForget(request forgetRequest) error {
	state, found := f.tracker.State(request.site)
	isAwaited := f.tracker.IsAwaited(request.site)
	switch {
	case !found:
		return ErrNoSite
	case request.isRemoved:
		return nil
	case isAwaited && f.hub.GivesCodes():
		return ErrNotJoined
	case !isAwaited && state != devices.Offline:
		return ErrSpeaking
	}
	return nil
}

// forget drops a site's state and its messages.
func (f *follower) forget(ctx context.Context, site string) error {
	ctx, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	if err := f.stream.Purge(ctx, jetstream.WithPurgeSubject(f.hub.subjects.Log(site))); err != nil {
		return fmt.Errorf("%w: purge the site's messages: %w", relay.ErrUnavailable, err)
	}
	err := f.tracker.Forget(site)
	f.hub.freshness.remove(site)
	return err
}
