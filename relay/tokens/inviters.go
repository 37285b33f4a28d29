package tokens

import "time"

// backs reports whether t is a token of guest's inviter that could have invited them.
// An invited token works only while some working token backs it.
func (t Token) backs(guest Token) bool {
	return t.Name == guest.InvitedBy && t.Role == Admin && guest.within(t.Scope)
}

// backedTokens gives, by hash, the tokens from which a chain of inviters leads to the command line or the config.
// Each has its expiry capped by that chain's. This is worked out and not stored, because the config can end,
// shorten or narrow an inviter at any reload.
func backedTokens(all []Token) map[string]Token {
	byHash := map[string]Token{}
	guestsOf := map[string][]Token{}
	var queue []Token
	for _, token := range all {
		if token.InvitedBy == "" {
			byHash[token.Hash] = token
			queue = append(queue, token)
		} else {
			guestsOf[token.InvitedBy] = append(guestsOf[token.InvitedBy], token)
		}
	}
	for len(queue) > 0 {
		inviter := queue[0]
		queue = queue[1:]
		for _, guest := range guestsOf[inviter.Name] {
			if !inviter.backs(guest) {
				continue
			}
			// An inviter may have several tokens, and the guest lasts as long as the longest that backs them.
			guest.capExpiry(inviter)
			if known, seen := byHash[guest.Hash]; !seen || guest.outlasts(known) {
				byHash[guest.Hash] = guest
				queue = append(queue, guest)
			}
		}
	}
	return byHash
}

// isBacked reports whether a token that is yet to be made would work.
func (s *Store) isBacked(guest Token) bool {
	if guest.InvitedBy == "" {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	for _, token := range s.byHash {
		if token.backs(guest) && !token.Expired(time.Now()) {
			return true
		}
	}
	return false
}
