package tokens

import (
	"slices"
	"strings"
	"time"
)

// covers reports whether t may do all that other may, for as long as both last.
func (t Token) covers(other Token) bool {
	return t.Role.Includes(other.Role) && within(other.Sites, t.Sites) && (!other.Role.Includes(Device) || within(other.Devices, t.Devices))
}

// within reports whether all that the inner globs match is sure to match the outer ones.
func within(inner, outer []string) bool {
	if len(outer) == 0 || slices.Contains(outer, "*") {
		return true
	}
	return len(inner) > 0 && !slices.ContainsFunc(inner, func(glob string) bool {
		return !slices.Contains(outer, glob) && (strings.ContainsAny(glob, `*?[\`) || !matches(outer, glob))
	})
}

func (t Token) outlasts(other Token) bool {
	return !other.Expires.IsZero() && (t.Expires.IsZero() || t.Expires.After(other.Expires))
}

// endWith shortens t to the life of the token that it comes from.
func (t *Token) endWith(origin Token) {
	if t.outlasts(origin) {
		t.Expires = origin.Expires
	}
}

// backs reports whether t is a token of guest's inviter that could have invited them.
func (t Token) backs(guest Token) bool {
	return t.Name == guest.InvitedBy && t.Role == Admin && t.covers(guest)
}

// backed gives, by hash, the tokens from which a line of inviters leads to the command line or the config.
// It is worked out and not stored, because the config can end, shorten or narrow an inviter at any reload.
func backed(all []Token) map[string]Token {
	byHash, guests := map[string]Token{}, map[string][]Token{}
	var next []Token
	for _, token := range all {
		if token.InvitedBy == "" {
			byHash[token.Hash] = token
			next = append(next, token)
		} else {
			guests[token.InvitedBy] = append(guests[token.InvitedBy], token)
		}
	}
	for ; len(next) > 0; next = next[1:] {
		inviter := next[0]
		for _, guest := range guests[inviter.Name] {
			guest.endWith(inviter)
			if known, seen := byHash[guest.Hash]; inviter.backs(guest) && (!seen || guest.outlasts(known)) {
				byHash[guest.Hash] = guest
				next = append(next, guest)
			}
		}
	}
	return byHash
}

// wouldWork reports whether the inviter of a token that is yet to be made still backs it.
func (s *Store) wouldWork(guest Token) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	for _, token := range s.byHash {
		if token.backs(guest) && !token.Expired(time.Now()) {
			return true
		}
	}
	return guest.InvitedBy == ""
}
