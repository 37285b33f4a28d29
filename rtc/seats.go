package rtc

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"siterelay/rtc/internal/session"
	"siterelay/rtc/wire"
)

// seats counts connections, from their first request to their last goroutine.
type seats struct {
	mu       sync.Mutex
	taken    map[*seat]bool
	byToken  map[string]int
	halfOpen int
	closed   bool
	empty    sync.WaitGroup
}

type seat struct {
	caller Caller
	// ctx ends at shutdown, or with an evicted as its cause.
	ctx   context.Context
	evict context.CancelCauseFunc
	open  bool
}

// evicted is the closing reason of a connection whose token no longer admits it.
type evicted string

func (e evicted) Error() string { return string(e) }

// tokenChanged closes a connection so that it comes back with its token's new rights.
const tokenChanged = "token_changed"

func (c Caller) seatKey() string { return c.Hash + " " + c.Name }

// takeSeat refuses at once, before any work is done for the peer.
func (s *Server) takeSeat(caller Caller) (*seat, error) {
	all, limits := &s.seats, s.options.Limits
	all.mu.Lock()
	defer all.mu.Unlock()
	switch {
	case all.closed:
		return nil, Refuse(http.StatusServiceUnavailable, wire.Shutdown, "the gateway is shutting down")
	case all.byToken[caller.seatKey()] >= limits.PeersPerToken:
		return nil, Refuse(http.StatusTooManyRequests, "too_many_peers",
			"this token already has %d connections (limits.peers_per_token)", limits.PeersPerToken)
	case len(all.taken) >= limits.Peers:
		return nil, Refuse(http.StatusServiceUnavailable, "too_many_peers", "the gateway already has %d connections (limits.peers)", limits.Peers)
	case all.halfOpen >= limits.Handshakes:
		return nil, Refuse(http.StatusServiceUnavailable, "too_many_handshakes", "%d peers are already connecting (limits.handshakes)", limits.Handshakes)
	case all.taken == nil:
		all.taken, all.byToken = map[*seat]bool{}, map[string]int{}
	}
	taken := &seat{caller: caller}
	taken.ctx, taken.evict = context.WithCancelCause(s.life)
	all.taken[taken] = true
	all.byToken[caller.seatKey()]++
	all.halfOpen++
	all.empty.Add(1)
	return taken, nil
}

func (all *seats) opened(s *seat) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s.open = true
	all.halfOpen--
}

func (all *seats) leave(s *seat) {
	s.evict(nil)
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.taken, s)
	if all.byToken[s.caller.seatKey()]--; all.byToken[s.caller.seatKey()] == 0 {
		delete(all.byToken, s.caller.seatKey())
	}
	if !s.open {
		all.halfOpen--
	}
	all.empty.Done()
}

func (all *seats) list() []*seat {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.Collect(maps.Keys(all.taken))
}

func (all *seats) closeAndWait() {
	all.mu.Lock()
	all.closed = true
	all.mu.Unlock()
	all.empty.Wait()
}

// tokenCheckInterval is how long a revoked token's connections may outlive it.
const tokenCheckInterval = 250 * time.Millisecond

// watchTokens polls, because another process revokes by writing the file, and expiry has no event.
func (s *Server) watchTokens() {
	tick := time.NewTicker(tokenCheckInterval)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
		case <-s.life.Done():
			return
		}
		s.evictOutdated()
	}
}

// evictOutdated looks each token up once, but judges each connection by the rights that it came with.
func (s *Server) evictOutdated() {
	byHash := map[string][]*seat{}
	for _, seat := range s.seats.list() {
		byHash[seat.caller.Hash] = append(byHash[seat.caller.Hash], seat)
	}
	delete(byHash, "") // the Unix socket, or a hub's user
	for hash, holders := range byHash {
		now, found, err := s.options.Tokens.Find(hash)
		for _, seat := range holders {
			switch held := seat.caller.Token; {
			case err != nil: // a doubt revokes nobody
			case !found:
				seat.evict(evicted(wire.Revoked))
			case now.Name != held.Name || now.Role != held.Role || !slices.Equal(now.Sites, held.Sites):
				seat.evict(evicted(tokenChanged))
			}
		}
	}
}

// link is an open transport.
type link struct {
	transport      string
	status, typing session.Pipe
	// start begins to pass messages to the session, and closes it when the transport ends.
	start func(*session.Session)
}

// A closing message has so many pauses in which to leave. They are counted, because a stalled machine would use up a deadline.
const flushPauses, flushPause = 50, 10 * time.Millisecond

// converse runs a session to its end.
func (s *Server) converse(seat *seat, l link) {
	s.seats.opened(seat)
	caller := seat.caller
	conversation := s.sessions.Open(session.Client{
		Actor: caller.Name, Role: caller.Role, Transport: l.transport, Address: caller.Address,
		Sees: s.sees(caller), Scope: s.scope(caller),
		Get: func(ctx context.Context, path string) session.Reply { return s.channel.get(ctx, caller, path) },
	}, l.status, l.typing)
	l.start(conversation)
	defer context.AfterFunc(seat.ctx, func() {
		if reason, ok := context.Cause(seat.ctx).(evicted); ok { //nolint:errorlint // never wrapped
			conversation.Close(string(reason), "")
		}
	})()
	s.log.Debug("client connected", "actor", caller.Name, "address", caller.Address, "transport", l.transport)
	reason := conversation.Run(s.life)
	s.log.Debug("client disconnected", "actor", caller.Name, "address", caller.Address, "reason", reason)
	for i := 0; i < flushPauses && reason != session.Gone && l.status.Buffered() > 0; i++ {
		time.Sleep(flushPause)
	}
}
