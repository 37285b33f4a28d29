package hub

import (
	"context"
	"fmt"
	"time"

	"siterelay/relay"
	"siterelay/relay/hub/internal/tracker"
)

// Roster is the sites that an admin has added. Only a hub with NATS inside has one.
type Roster interface {
	Members() []Member
	// Changed gives a channel that is closed at the next change.
	Changed() <-chan struct{}
}

// Member is one site of a Roster.
type Member struct {
	Site string
	// Joined says that it has a credential, which it got at JoinedAt.
	Joined   bool
	JoinedAt time.Time
	// CodeExpires is zero unless it has a code that was not used.
	CodeExpires time.Time
}

// GivesCodes reports whether sites join this hub with a code.
func (h *Hub) GivesCodes() bool { return h.options.Roster != nil }

// Members is empty unless the hub GivesCodes.
func (h *Hub) Members() []Member {
	if !h.GivesCodes() {
		return nil
	}
	return h.options.Roster.Members()
}

// ListMembers returns once the hub lists each site that was added before the call. It would do so soon by itself.
func (h *Hub) ListMembers(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	reply := make(chan error, 1)
	select {
	case h.listRequests <- reply:
		return <-reply
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", relay.ErrUnavailable, errNoNATS)
	}
}

// alreadyChanged has a new follower read the roster before all else. With no roster it is nil, and so never ready.
func (h *Hub) alreadyChanged() <-chan struct{} {
	if !h.GivesCodes() {
		return nil
	}
	changed := make(chan struct{})
	close(changed)
	return changed
}

func (f *follower) handleList(reply chan<- error) error {
	err := f.handleRoster()
	reply <- err
	return err
}

func (f *follower) handleRoster() error {
	batch := f.tracker.NewBatch()
	f.followRoster(batch)
	return f.commit(batch)
}

// followRoster does nothing unless the roster has changed.
func (f *follower) followRoster(batch *tracker.Batch) {
	select {
	case <-f.rosterChanged:
	default:
		return
	}
	h := f.hub
	f.rosterChanged = h.options.Roster.Changed()
	before := h.credentials
	members := h.Members()
	h.credentials = credentialsOf(members)
	for _, member := range members {
		isNew := member.Joined && !before[member.Site].Equal(member.JoinedAt)
		if isNew {
			f.tracker.ReleaseName(member.Site)
		}
		// Any other member is listed already, or was forgotten and stays so until it speaks.
		if isNew || !member.Joined || f.tracker.IsAwaited(member.Site) {
			if err := batch.Await(member.Site, member.Joined); err != nil {
				h.notices.logDropped(member.Site, err)
			}
		}
	}
}

func credentialsOf(members []Member) map[string]time.Time {
	joinedAt := map[string]time.Time{}
	for _, member := range members {
		if member.Joined {
			joinedAt[member.Site] = member.JoinedAt
		}
	}
	return joinedAt
}

// isRemoved is true of a site with no credential. What it sent before may still be on its way, and must not bring it back.
func (f *follower) isRemoved(site string) bool {
	_, hasCredential := f.hub.credentials[site]
	return f.hub.GivesCodes() && !hasCredential
}
