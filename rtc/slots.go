package rtc

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"

	"siterelay/rtc/api"
	"siterelay/rtc/wire"
)

// connSlots holds connections to their Limits. Each has a slot from its first request to the end of its last goroutine,
// so waiting for the slots is waiting for all of those goroutines.
type connSlots struct {
	// ctx is the parent of each slot's.
	ctx    context.Context
	limits Limits

	mu       sync.Mutex
	taken    map[*connSlot]bool
	perToken map[tokenKey]int
	// handshakes counts the slots that are not yet connected.
	handshakes int
	closed     bool
	inUse      sync.WaitGroup
}

// tokenKey has the name too, because a hub's users have no hash.
type tokenKey struct{ hash, name string }

// connSlot is one connection's place.
type connSlot struct {
	caller api.Caller
	// ctx ends at shutdown, when the slot is released, or with an eviction as its cause.
	ctx       context.Context
	cancel    context.CancelCauseFunc
	connected bool
}

// eviction is the closing reason of a connection whose caller is no longer admitted.
type eviction string

func (e eviction) Error() string { return string(e) }

// evict closes the connection, and tells the client the reason.
func (slot *connSlot) evict(reason string) { slot.cancel(eviction(reason)) }

func (slot *connSlot) tokenKey() tokenKey {
	return tokenKey{hash: slot.caller.Token.Hash, name: slot.caller.Name}
}

func newConnSlots(ctx context.Context, limits Limits) *connSlots {
	return &connSlots{ctx: ctx, limits: limits, taken: map[*connSlot]bool{}, perToken: map[tokenKey]int{}}
}

// take refuses at once, before any work is done for the peer. Whoever gets a slot must release it.
func (c *connSlots) take(caller api.Caller) (*connSlot, error) {
	slot := &connSlot{caller: caller}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closed:
		return nil, api.Refuse(http.StatusServiceUnavailable, wire.Shutdown, "the gateway is shutting down")
	case c.perToken[slot.tokenKey()] >= c.limits.PeersPerToken:
		return nil, api.Refuse(http.StatusTooManyRequests, "too_many_peers",
			"this token already has %d connections (limits.peers_per_token)", c.limits.PeersPerToken)
	case len(c.taken) >= c.limits.Peers:
		return nil, api.Refuse(http.StatusServiceUnavailable, "too_many_peers",
			"the gateway already has %d connections (limits.peers)", c.limits.Peers)
	case c.handshakes >= c.limits.Handshakes:
		return nil, api.Refuse(http.StatusServiceUnavailable, "too_many_handshakes",
			"%d peers are already connecting (limits.handshakes)", c.limits.Handshakes)
	}
	slot.ctx, slot.cancel = context.WithCancelCause(c.ctx)
	c.taken[slot] = true
	c.perToken[slot.tokenKey()]++
	c.handshakes++
	c.inUse.Add(1)
	return slot, nil
}

// reserve is take for a handshake that leads to no session on this server.
func (c *connSlots) reserve(caller api.Caller) (release func(), err error) {
	slot, err := c.take(caller)
	if err != nil {
		return nil, err
	}
	return func() { c.release(slot) }, nil
}

func (c *connSlots) markConnected(slot *connSlot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	slot.connected = true
	c.handshakes--
}

func (c *connSlots) release(slot *connSlot) {
	slot.cancel(nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.taken, slot)
	key := slot.tokenKey()
	c.perToken[key]--
	if c.perToken[key] == 0 {
		delete(c.perToken, key)
	}
	if !slot.connected {
		c.handshakes--
	}
	c.inUse.Done()
}

func (c *connSlots) list() []*connSlot {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.taken))
}

// closeAndWait refuses new connections, and waits until every slot is released.
func (c *connSlots) closeAndWait() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.inUse.Wait()
}
