package tokens

import "slices"

// SignOut ends a Personal token, and reports whether it did. Any other token may be shared, and is left alone.
// So are the person's other devices, and those whom the person invited.
func (s *Store) SignOut(token Token) (ended bool, err error) {
	if !token.Personal {
		return false, nil
	}
	err = s.change(func(c *contents) error {
		c.signOut(token.Hash)
		return nil
	})
	return err == nil, err
}

// signOut takes a token's secret away but keeps its record. Guests work only while their inviter has a record,
// and revoking the inviter must still find and end them.
func (c *contents) signOut(hash string) {
	at := slices.IndexFunc(c.Tokens, func(t Token) bool { return t.Hash == hash })
	if at < 0 {
		return // it was revoked meanwhile
	}
	record := c.Tokens[at]
	record.SignedOut = true
	record.Hash = Hash(newSecret()) // so it admits nobody, even in a release that knows no SignedOut
	c.Tokens = slices.Delete(c.Tokens, at, at+1)
	c.Tokens = slices.DeleteFunc(c.Tokens, func(older Token) bool { return older.SignedOut && record.supersedes(older) })
	c.Tokens = append(c.Tokens, record)
}

// supersedes reports whether t backs every guest that other does, for at least as long.
func (t Token) supersedes(other Token) bool {
	return t.Name == other.Name && t.InvitedBy == other.InvitedBy && other.within(t.Scope) && !other.outlasts(t)
}

// dropUnneededSignedOut removes the signed-out records on which no token or open invitation depends,
// either directly or through other such records.
func (c *contents) dropUnneededSignedOut() {
	unneeded := map[string]Token{} // by hash
	var needed []Token
	for _, token := range c.everyone() {
		if token.SignedOut {
			unneeded[token.Hash] = token
		} else {
			needed = append(needed, token)
		}
	}
	for i := 0; i < len(needed); i++ { // needed grows meanwhile
		for hash, record := range unneeded {
			if record.backs(needed[i]) {
				needed = append(needed, record)
				delete(unneeded, hash)
			}
		}
	}
	c.Tokens = slices.DeleteFunc(c.Tokens, func(t Token) bool {
		_, drop := unneeded[t.Hash]
		return drop
	})
}
