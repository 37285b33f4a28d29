package rtc

import (
	"time"

	"siterelay/rtc/wire"
)

// tokenCheckInterval is how long a revoked token's connections may outlive it.
const tokenCheckInterval = 250 * time.Millisecond

// watchTokens polls, because another process revokes by writing the file, and expiry has no event.
func (s *Server) watchTokens() {
	tick := time.NewTicker(tokenCheckInterval)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			s.evictOutdated()
		case <-s.ctx.Done():
			return
		}
	}
}

// evictOutdated looks each token up once, and compares it with what each of its connections came with.
func (s *Server) evictOutdated() {
	byHash := map[string][]*connSlot{}
	for _, slot := range s.slots.list() {
		// The Unix socket and a hub's users have no token in the store.
		if hash := slot.caller.Token.Hash; hash != "" {
			byHash[hash] = append(byHash[hash], slot)
		}
	}
	for hash, slots := range byHash {
		current, found, err := s.options.Tokens.Find(hash)
		if err != nil {
			continue // the token may well be valid still
		}
		for _, slot := range slots {
			held := slot.caller.Token
			switch {
			case !found:
				slot.evict(wire.Revoked)
			case current.Name != held.Name || !current.Equal(held.Scope):
				slot.evict(wire.TokenChanged)
			}
		}
	}
}
