package tokens

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Revocation asks for the end of a name's stored tokens, of what they minted, and of the invitations for or from it.
type Revocation struct {
	// Name may be in any letter case.
	Name string
	// KeepInvited spares those who accepted its invitations. Otherwise they end too, and those whom they invited.
	KeepInvited bool
}

// Revoked is what a Revocation did.
type Revoked struct {
	// Names holds the revoked name as the file spelled it. The first release could store several spellings.
	Names []string
	// Invited holds the tokens of others that ended with it.
	Invited []Token
	// Unwritten is why the file still lists the tokens. They have ended all the same, and for good.
	Unwritten error
	// Unchecked means that the file could not be read either, so there may have been no such name.
	Unchecked bool
}

// Revoke is End for a name and all whom it invited.
func (s *Store) Revoke(name string) error {
	_, err := s.End(Revocation{Name: name})
	return err
}

// End carries out a revocation, also when the disk is full or the file is damaged.
func (s *Store) End(revocation Revocation) (done Revoked, err error) {
	revocation.Name = actor(revocation.Name)
	lock, err := lockFile(s.dir)
	if err != nil {
		return done, err
	}
	defer lock.Close()
	notFound := fmt.Errorf("%w %q", ErrNotFound, revocation.Name)
	onlyKept := false
	done.Unchecked = true
	err = s.rewrite(func(c *contents) error {
		done.Unchecked = false
		if len(c.spellings(revocation)) == 0 {
			return notFound
		}
		onlyKept = len(c.spellings(Revocation{Name: revocation.Name})) == 0
		done.Names = slices.Sorted(maps.Keys(c.spellings(revocation)))
		done.Invited = c.revoke(revocation)
		return nil
	})
	if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, errNewer) {
		done.Unwritten = err
		if err = writeMark(s.dir, revocation.mark()); err != nil {
			return done, fmt.Errorf("%q is not revoked: %w, and %w", revocation.Name, done.Unwritten, err)
		}
	}
	if s.isDeclared(revocation.Name) {
		return done, fmt.Errorf("the token %q is declared in the config: take it out there and reload", revocation.Name)
	}
	if onlyKept {
		return done, fmt.Errorf("%w, but those whom it invited are kept", notFound)
	}
	return done, err
}

// revoke gives the tokens of others that it removed.
func (c *contents) revoke(revocation Revocation) (invited []Token) {
	meant := c.spellings(revocation)
	if len(meant) == 0 {
		return nil
	}
	// An inviter with no stored token is the config's, which is not for this file to judge.
	roots := c.outsideInviters(meant)
	c.Tokens = slices.DeleteFunc(c.Tokens, func(t Token) bool { return meant[t.Name] })
	c.Invitations = slices.DeleteFunc(c.Invitations, func(i Invitation) bool { return meant[i.Token.Name] || meant[i.By] })
	if revocation.KeepInvited {
		c.adopt(meant)
	}
	staying := backed(slices.Concat(c.Tokens, roots))
	ends := func(t Token) bool { return staying[t.Hash].Name == "" }
	gone := map[string]bool{}
	for _, token := range c.Tokens {
		if ends(token) {
			gone[token.Name] = true
			if !token.SignedOut {
				invited = append(invited, token)
			}
		}
	}
	c.Tokens = slices.DeleteFunc(c.Tokens, ends)
	c.Invitations = slices.DeleteFunc(c.Invitations, func(i Invitation) bool { return gone[i.By] || meant[i.Token.InvitedBy] })
	return invited
}

// spellings gives the name alone if the file has it so, and otherwise every other way in which the file writes it.
// The guests of an inviter whom only the config knows can be kept, but only the config ends that inviter.
func (c *contents) spellings(revocation Revocation) map[string]bool {
	name, key, all := revocation.Name, nameKey(revocation.Name), map[string]bool{}
	for _, token := range c.everyone() {
		if nameKey(token.Name) == key {
			all[token.Name] = true
		}
		if revocation.KeepInvited && token.InvitedBy != "" && nameKey(token.InvitedBy) == key {
			all[token.InvitedBy] = true
		}
	}
	if all[name] {
		return map[string]bool{name: true}
	}
	return all
}

// outsideInviters stands an admin in for each inviter that has no stored token, except those named.
func (c *contents) outsideInviters(except map[string]bool) (roots []Token) {
	known := map[string]bool{"": true}
	for _, token := range c.Tokens {
		known[token.Name] = true
	}
	for _, token := range c.Tokens {
		if by := token.InvitedBy; !known[by] && !except[by] {
			known[by] = true
			roots = append(roots, Token{Name: by, Scope: Scope{Role: Admin}, Hash: by})
		}
	}
	return roots
}

// adopt makes the guests of these inviters the command line's.
func (c *contents) adopt(inviters map[string]bool) {
	for i, token := range c.Tokens {
		if inviters[token.InvitedBy] {
			c.Tokens[i].InvitedBy = ""
		}
	}
}
