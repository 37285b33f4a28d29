package tokens

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Status says whether a Person can get in.
type Status string

// A name has the first of these that any of its tokens or invitations has.
const (
	Active  Status = "active"
	Invited Status = "invited"
	// SignedOut is for an inviter who is kept only because their guests depend on them.
	SignedOut Status = "signed_out"
	// Ended is for tokens that have expired, or have lost their inviter.
	Ended Status = "ended"
)

// Person is all that has one name: a person's browsers and open invitations, or a program's or a device's token.
// It holds no hash.
type Person struct {
	Name   string
	Status Status
	// Scope, Expires and InvitedBy are those of the token with the most rights.
	Scope
	Expires   time.Time
	InvitedBy string
	// Mixed means that the name's working tokens differ in role or limits.
	Mixed bool
	// Browsers and Keys count the working tokens that are Personal, and those that are not.
	Browsers, Keys int
	// Since is when the oldest of the tokens was made. It is zero for the config's.
	Since       time.Time
	Invitations []Invitation
	// Guests names those whose working tokens depend on this name.
	Guests []string
	// Declared means that the config has a token of this name.
	Declared bool
	// Company means that they signed in with a company account.
	Company bool
}

// Revision changes whenever the Person does.
func (p Person) Revision() string {
	var invitations []any
	for _, invitation := range p.Invitations {
		invitations = append(invitations, invitation.Token.Scope, invitation.By, invitation.Expires.Unix())
	}
	described := fmt.Appendf(nil, "%#v", []any{
		p.Name, p.Status, p.Scope, p.Expires.Unix(), p.InvitedBy, p.Mixed, p.Browsers, p.Keys, p.Since.Unix(), invitations, p.Guests, p.Declared,
	})
	return fmt.Sprintf("%.12x", sha256.Sum256(described))
}

// roster is everyone at one moment: the file's contents and the config's tokens.
type roster struct {
	contents
	declared []Token
	// working holds, by hash, the tokens that are backed and have not expired. Signed-out records are among them.
	working map[string]Token
	// admins holds those of them that can back a guest, by name.
	admins map[string][]Token
}

func newRoster(c contents, declared []Token) roster {
	all := slices.Concat(c.Tokens, declared)
	r := roster{contents: c, declared: declared, working: backedTokens(all), admins: map[string][]Token{}}
	now := time.Now()
	maps.DeleteFunc(r.working, func(_ string, t Token) bool { return t.Expired(now) })
	for _, stored := range all {
		if token, works := r.working[stored.Hash]; works && token.Role == Admin {
			r.admins[token.Name] = append(r.admins[token.Name], token)
		}
	}
	return r
}

// roster gives what is in force.
func (s *Store) roster() (roster, error) {
	s.mu.Lock()
	s.refresh()
	stored, declared, err := s.stored.clone(), slices.Clone(s.declared), s.errIfNeverRead()
	s.mu.Unlock()
	return newRoster(stored, declared), err
}

func (r roster) works(t Token) bool {
	_, works := r.working[t.Hash]
	return works
}

// backerOf gives a working token of the guest's inviter that could have invited them.
func (r roster) backerOf(guest Token) (Token, bool) {
	for _, admin := range r.admins[guest.InvitedBy] {
		if admin.backs(guest) {
			return admin, true
		}
	}
	return Token{}, false
}

// isOpen reports whether an invitation would admit its guest.
func (r roster) isOpen(invitation Invitation) bool {
	_, backed := r.backerOf(invitation.Token)
	return !invitation.expired() && (backed || invitation.Token.InvitedBy == "")
}

// People lists everyone, by name.
func (s *Store) People() ([]Person, error) {
	r, err := s.roster()
	return r.people(), err
}

func (r roster) people() []Person {
	tokensOf := map[string][]Token{}
	guestsOf := map[string][]string{}
	for _, token := range slices.Concat(r.Tokens, r.declared) {
		tokensOf[token.Name] = append(tokensOf[token.Name], token)
		if r.works(token) && !token.SignedOut && token.InvitedBy != "" {
			guestsOf[token.InvitedBy] = append(guestsOf[token.InvitedBy], token.Name)
		}
	}
	invitationsOf := map[string][]Invitation{}
	for _, invitation := range r.Invitations {
		if r.isOpen(invitation) {
			invitation.Hash = ""
			invitationsOf[invitation.Token.Name] = append(invitationsOf[invitation.Token.Name], invitation)
		}
	}
	keyOf := map[string]string{}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(tokensOf)), maps.Keys(invitationsOf)) {
		keyOf[name] = nameKey(name)
	}
	var people []Person
	for name := range keyOf {
		person := r.describe(tokensOf[name], invitationsOf[name])
		person.Guests = sortedSet(guestsOf[name])
		people = append(people, person)
	}
	slices.SortFunc(people, func(a, b Person) int {
		return cmp.Or(cmp.Compare(keyOf[a.Name], keyOf[b.Name]), cmp.Compare(a.Name, b.Name))
	})
	return people
}

// describe sums up one name's tokens and open invitations. There is at least one.
func (r roster) describe(tokens []Token, invitations []Invitation) Person {
	p := Person{Invitations: invitations}
	byStatus := map[Status][]Token{}
	for _, invitation := range invitations {
		byStatus[Invited] = append(byStatus[Invited], invitation.Token)
	}
	for _, token := range tokens {
		p.Declared = p.Declared || token.Declared
		if p.Since.IsZero() || (!token.Created.IsZero() && token.Created.Before(p.Since)) {
			p.Since = token.Created
		}
		switch inForce, works := r.working[token.Hash]; {
		case !works:
			byStatus[Ended] = append(byStatus[Ended], token)
		case token.SignedOut:
			byStatus[SignedOut] = append(byStatus[SignedOut], inForce)
		default:
			byStatus[Active] = append(byStatus[Active], inForce)
		}
	}
	order := []Status{Active, Invited, SignedOut, Ended}
	p.Status = order[slices.IndexFunc(order, func(status Status) bool { return len(byStatus[status]) > 0 })]
	shown := widest(byStatus[p.Status])
	p.Name, p.Scope, p.Expires, p.InvitedBy = shown.Name, shown.Scope, shown.Expires, shown.InvitedBy
	p.Company = shown.IsCompanyPerson()
	for _, token := range byStatus[Active] {
		p.Mixed = p.Mixed || !token.Equal(shown.Scope)
		if token.Personal {
			p.Browsers++
		} else {
			p.Keys++
		}
	}
	return p
}

// widest gives the token with the highest role, then the widest limits, then the longest life.
func widest(tokens []Token) Token {
	best := tokens[0]
	for _, token := range tokens[1:] {
		higher := !best.Role.Includes(token.Role) && token.Role != Device
		wider := best.within(token.Scope) && (!token.within(best.Scope) || token.outlasts(best))
		if higher || wider {
			best = token
		}
	}
	return best
}

// find gives the one who has this very name, or else the only one whose name is another way to write it.
// The first release could store several spellings, as different people.
func (r roster) find(name string) (Person, error) {
	key := nameKey(name)
	var alike []Person
	for _, person := range r.people() {
		if person.Name == name {
			return person, nil
		}
		if nameKey(person.Name) == key {
			alike = append(alike, person)
		}
	}
	switch len(alike) {
	case 0:
		return Person{}, fmt.Errorf("%w %.80q", ErrNotFound, name)
	case 1:
		return alike[0], nil
	}
	return Person{}, fmt.Errorf("%w %.80q: spell it as %q or %q", ErrNotFound, name, alike[0].Name, alike[1].Name)
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
