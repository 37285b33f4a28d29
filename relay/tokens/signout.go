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
	record.Hash = Hash(NewSecret())
	c.Tokens = slices.Delete(c.Tokens, at, at+1)
	c.Tokens = slices.DeleteFunc(c.Tokens, func(older Token) bool { return older.SignedOut && record.supersedes(older) })
	c.Tokens = append(c.Tokens, record)
}

// supersedes reports whether t backs every guest that other does, for at least as long.
func (t Token) supersedes(other Token) bool {
	return t.Name == other.Name && t.InvitedBy == other.InvitedBy && other.Within(t.Scope) && !other.outlasts(t)
}

// dropUnneededSignedOut removes the signed-out records on which no token or open invitation depends.
func (c *contents) dropUnneededSignedOut() {
	everyone := c.everyone()
	c.Tokens = slices.DeleteFunc(c.Tokens, func(t Token) bool { return t.SignedOut && !slices.ContainsFunc(everyone, t.backs) })
}
