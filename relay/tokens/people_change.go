package tokens

import (
	"errors"
	"fmt"
	"slices"
)

// ErrUnchangeable is for a name whose rights cannot be changed in place.
var ErrUnchangeable = errors.New("cannot be changed")

// Rights is a change to what a Person may do.
type Rights struct {
	// Role is empty to leave it as it is.
	Role Role
	// Groups is nil to leave them as they are. A nil list lifts the limit.
	Groups *[]string
}

func (rights Rights) applyTo(scope Scope) Scope {
	if rights.Role != "" {
		scope.Role = rights.Role
	}
	if rights.Groups != nil {
		scope.Groups = *rights.Groups
	}
	return scope.CappedAt(scope.Role) // This drops the limits that the role cannot have.
}

// Changed is what a Change did.
type Changed struct {
	Before, After Person
	// Withdrawn names those whose invitations from this person have ended, since the person could no longer give them.
	Withdrawn []string
}

// Change gives new rights to all of a name's tokens and open invitations. Every token that worked goes on working,
// with the same secret, and so do those of the person's guests. With an error, Changed has only Before.
func (s *Store) Change(request Request, rights Rights) (done Changed, err error) {
	err = s.change(func(c *contents) error {
		before, err := s.roster()
		if err != nil {
			return err
		}
		done.Before, err = before.subject(request)
		if err != nil {
			return err
		}
		after, err := before.changed(request, done.Before, rights)
		if err != nil {
			return err
		}
		*c = after.contents
		c.dropUnneededSignedOut()
		done.After, _ = newRoster(*c, after.declared).find(done.Before.Name) // A signed-out inviter may no longer be needed.
		done.Withdrawn = before.withdrawn(after, done.Before.Name)
		return nil
	})
	if err != nil {
		return Changed{Before: done.Before}, err
	}
	return done, nil
}

// changed gives the roster as it is once the person has these rights.
func (r roster) changed(request Request, person Person, rights Rights) (roster, error) {
	switch {
	case person.Role == Device:
		return r, fmt.Errorf("%q %w: it is a device's token", person.Name, ErrUnchangeable)
	case person.Company:
		return r, fmt.Errorf("%q %w here: their rights come from their company account, by [[oidc.grant]] in the config", person.Name, ErrUnchangeable)
	case person.Status == Ended || person.Status == SignedOut:
		return r, fmt.Errorf("%q %w: they are not signed in anywhere, so invite them again", person.Name, ErrUnchangeable)
	}
	c := r.clone()
	// A reload could bring a token that has lost its inviter back, with the old rights.
	c.Tokens = slices.DeleteFunc(c.Tokens, func(t Token) bool { return t.Name == person.Name && !r.works(t) })
	c.Invitations = slices.DeleteFunc(c.Invitations, func(i Invitation) bool { return i.Token.Name == person.Name && !r.isOpen(i) })
	for _, token := range c.editableTokens() {
		if token.Name != person.Name || token.Role == Device {
			continue
		}
		if err := r.grant(token, rights, request.Asker); err != nil {
			return r, err
		}
	}
	r.passGuestsOn(&c, person.Name)

	// A promotion must not wake the guests of an earlier admin of this name.
	woken := newRoster(c, r.declared)
	c.Tokens = slices.DeleteFunc(c.Tokens, func(t Token) bool { return woken.works(t) && !r.works(t) })
	after := newRoster(c, r.declared)
	for _, token := range r.working {
		if !after.works(token) && !token.SignedOut {
			return r, fmt.Errorf("%q %w so: it would sign out %q", person.Name, ErrUnchangeable, token.Name)
		}
	}
	return after, r.allows(request, person.Name, after)
}

// editableTokens points to each stored token, and to those that invitations would become.
func (c *contents) editableTokens() (all []*Token) {
	for i := range c.Tokens {
		all = append(all, &c.Tokens[i])
	}
	for i := range c.Invitations {
		all = append(all, &c.Invitations[i].Token)
	}
	return all
}

// grant changes one token. If it outgrows its inviter, it depends from now on on the admin who asked for that.
func (r roster) grant(token *Token, rights Rights, asker Token) error {
	old := token.Scope
	token.Scope = rights.applyTo(old)
	if token.within(old) {
		return nil
	}
	inForce := *token
	inForce.capExpiry(r.working[token.Hash])
	if asker.isExceededBy(inForce) {
		return ErrBeyondAsker
	}
	if _, backed := r.backerOf(*token); backed || token.InvitedBy == "" {
		return nil
	}
	token.Expires = inForce.Expires
	token.Company = asker.Company
	switch {
	case asker.Hash == "":
		token.InvitedBy = ""
	case asker.Name == token.Name:
		token.InvitedBy = asker.InvitedBy // or a name would back itself
	default:
		token.InvitedBy = asker.Name
	}
	return nil
}

// passGuestsOn hands the guests whom an inviter no longer backs in c to that inviter's own inviter.
// The links that the inviter could no longer give are withdrawn, since the inviter has seen them.
func (r roster) passGuestsOn(c *contents, inviter string) {
	changed := newRoster(*c, r.declared)
	c.Invitations = slices.DeleteFunc(c.Invitations, func(i Invitation) bool {
		return i.Token.InvitedBy == inviter && i.By == inviter && (!r.isOpen(i) || !changed.isOpen(i))
	})
	for _, guest := range c.editableTokens() {
		if guest.InvitedBy != inviter {
			continue
		}
		former, wasBacked := r.backerOf(*guest)
		if _, isBacked := changed.backerOf(*guest); wasBacked && !isBacked {
			guest.InvitedBy = r.heirOf(*guest, changed)
			guest.capExpiry(former)
		}
	}
}

// heirOf gives the nearest of those above a guest's inviter who backs the guest after a change, or "" for the command line.
// It may have to pass some by, since two people can each have invited a browser of the other's.
func (r roster) heirOf(guest Token, changed roster) string {
	queue := []Token{guest}
	seen := map[string]bool{}
	for i := 0; i < len(queue); i++ { // queue grows meanwhile
		for _, above := range r.admins[queue[i].InvitedBy] {
			if seen[above.Hash] || !above.backs(queue[i]) {
				continue
			}
			guest.InvitedBy = above.InvitedBy
			if _, backed := changed.backerOf(guest); backed || above.InvitedBy == "" {
				return above.InvitedBy
			}
			seen[above.Hash] = true
			queue = append(queue, above)
		}
	}
	return queue[0].InvitedBy
}
