package tokens

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"
)

const (
	// companyCodeTime is how long a browser has to turn a company sign-in's code into its token.
	companyCodeTime = 5 * time.Minute
	// One person's oldest browsers and unused codes give way to newer ones, so that nobody can fill the file.
	maxCompanyBrowsers = 20
	maxCompanyCodes    = 5
)

// ErrNoGrant is the answer to a company sign-in that the config does not admit.
var ErrNoGrant = errors.New("no grant admits this person")

// Company is the company sign-in that a token comes from, directly or by an invitation. It is never changed in place.
type Company struct {
	// Provider and Subject together say who signed in.
	Provider string `json:"provider"`
	Subject  string `json:"subject"`
	// Claims holds the values of the claims that the grants named. One that is missing is not known.
	Claims map[string][]string `json:"claims"`
	At     time.Time           `json:"at"`
}

func (c *Company) isSamePerson(other Company) bool {
	return c != nil && c.Provider == other.Provider && c.Subject == other.Subject
}

// isHolderOf is false of the tokens of the person's guests.
func (c *Company) isHolderOf(t Token) bool { return t.IsCompanyPerson() && t.Company.isSamePerson(*c) }

// CompanyRule says what the config in force gives a company sign-in, and until when.
type CompanyRule func(Company) (scope Scope, until time.Time, admitted bool)

// IsCompanyPerson reports whether the holder signed in with a company account. Their guests did not.
func (t Token) IsCompanyPerson() bool { return t.Company != nil && isCompanyName(t.Name) }

// SetCompanyRule ends or narrows the company sign-ins that no longer fit, at once and on a full disk too. Tidy stores that.
// A store with no rule, such as a command's, takes them as they are.
func (s *Store) SetCompanyRule(rule CompanyRule) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.companyRule = rule
	s.byHash = nil
}

// apply gives a token as the rule leaves it. It never widens one: that takes a new sign-in.
func (rule CompanyRule) apply(t Token) (Token, bool) {
	if t.Company == nil {
		return t, true
	}
	if t.Expired(time.Now()) {
		return t, false
	}
	if rule == nil {
		return t, true
	}
	granted, until, admitted := rule(*t.Company)
	sites, sitesNest := narrower(t.Sites, granted.Sites, globsWithin)
	groups, groupsNest := narrower(t.Groups, granted.Groups, groupsWithin)
	t.Scope = t.CappedAt(granted.Role)
	t.Sites = sites
	t.Groups = groups
	t.capExpiry(Token{Expires: until})
	return t, admitted && sitesNest && groupsNest && !t.Expired(time.Now())
}

// narrower gives the limit that lies within the other, if one does.
func narrower(held, granted []string, within func(inner, outer []string) bool) ([]string, bool) {
	if within(held, granted) {
		return held, true
	}
	return granted, within(granted, held)
}

// applyCompanyRule also drops what has expired of company sign-ins. It reports whether anything changed.
func (c *contents) applyCompanyRule(rule CompanyRule) (changed bool) {
	var tokens []Token
	for _, token := range c.Tokens {
		after, stays := rule.apply(token)
		changed = changed || !stays || !after.Equal(token.Scope) || token.outlasts(after)
		if stays {
			tokens = append(tokens, after)
		}
	}
	var invitations []Invitation
	for _, invitation := range c.Invitations {
		before := invitation.Token
		after, stays := rule.apply(before)
		stays = stays && (before.Company == nil || !invitation.expired())
		changed = changed || !stays || !after.Equal(before.Scope) || before.outlasts(after)
		if stays {
			invitation.Token = after
			invitations = append(invitations, invitation)
		}
	}
	if changed {
		c.Tokens = append([]Token{}, tokens...) // never null in the file
		c.Invitations = invitations
	}
	return changed
}

// Tidy writes to a sound file what has ended or was narrowed of company sign-ins, so that none piles up or comes back.
func (s *Store) Tidy() error {
	s.mu.Lock()
	s.refresh()
	expired := slices.ContainsFunc(s.stored.Tokens, func(t Token) bool { return t.Company != nil && t.Expired(time.Now()) })
	unused := slices.ContainsFunc(s.stored.Invitations, func(i Invitation) bool { return i.Token.Company != nil && i.expired() })
	due := (s.untidy || expired || unused) && s.fileErr == nil
	s.mu.Unlock()
	if !due {
		return nil
	}
	return s.change(func(*contents) error { return nil })
}

func (s *Store) rule() CompanyRule {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.companyRule
}

// AdmitCompany gives the code that Redeem turns into the token of a person whom the provider has just vouched for.
// Their earlier sign-ins are judged by the new claims too, also when the answer is ErrNoGrant.
func (s *Store) AdmitCompany(who Company, name CompanyName) (code string, token Token, err error) {
	rule := s.rule()
	if rule == nil {
		return "", Token{}, ErrNoGrant
	}
	scope, until, admitted := rule(who)
	if !admitted {
		return "", Token{}, errors.Join(ErrNoGrant, s.renewClaims(who, rule))
	}
	invitation := Invitation{Token: Token{Scope: scope, Expires: until, Company: &who}, Expires: time.Now().Add(companyCodeTime)}
	code = newCode()
	invitation.Hash = Hash(code)
	err = s.change(func(c *contents) error {
		c.setClaims(who)
		c.applyCompanyRule(rule)
		invitation.Token.Name = s.nameFor(c, who, name)
		if err := invitation.Token.Check(); err != nil {
			return err
		}
		c.Invitations = keepNewest(c.Invitations, maxCompanyCodes-1, func(i Invitation) bool { return who.isHolderOf(i.Token) })
		c.Invitations = slices.DeleteFunc(c.Invitations, Invitation.expired)
		if len(c.Invitations) >= maxInvitations {
			return fmt.Errorf("%w open invitations (%d): revoke some, or wait until they expire", ErrTooMany, maxInvitations)
		}
		c.Invitations = append(c.Invitations, invitation)
		return nil
	})
	if err != nil {
		return "", Token{}, err
	}
	return code, invitation.Token, nil
}

// renewClaims writes nothing for a stranger.
func (s *Store) renewClaims(who Company, rule CompanyRule) error {
	known, _, _ := s.editable() // With a file that cannot be read, nobody is known.
	if !known.setClaims(who) {
		return nil
	}
	return s.change(func(c *contents) error {
		c.setClaims(who)
		c.applyCompanyRule(rule)
		return nil
	})
}

// setClaims gives all that comes from a person their present claims, and reports whether any had others.
func (c *contents) setClaims(who Company) (changed bool) {
	for _, token := range c.editableTokens() {
		if token.Company.isSamePerson(who) && !reflect.DeepEqual(token.Company.Claims, who.Claims) {
			renewed := *token.Company
			renewed.Claims = who.Claims
			token.Company = &renewed
			changed = true
		}
	}
	return changed
}

// keepNewest drops all but the last of the items that match.
func keepNewest[T any](items []T, keep int, matches func(T) bool) []T {
	for i := len(items) - 1; i >= 0; i-- {
		if !matches(items[i]) {
			continue
		}
		keep--
		if keep < 0 {
			items = slices.Delete(items, i, i+1)
		}
	}
	return items
}
