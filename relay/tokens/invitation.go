package tokens

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// An invitation stays open for DefaultInvitation unless asked otherwise, and never longer than MaxInvitation.
const (
	DefaultInvitation = 24 * time.Hour
	MaxInvitation     = 30 * 24 * time.Hour
)

const maxInvitations = 1000

// ErrNoInvitation is the answer to a code that admits nobody.
var ErrNoInvitation = errors.New("this invitation has been used, has expired or was withdrawn: ask for a new one")

// Invitation is a code that becomes a token, once.
type Invitation struct {
	// Token is what the guest gets, without a hash yet.
	Token Token `json:"token"`
	// By is the actor who invited, or empty for the command line.
	By      string    `json:"by,omitempty"`
	Expires time.Time `json:"expires"`
	// Hash is the code's.
	Hash string `json:"hash,omitempty"`
}

func (i Invitation) lapsed() bool {
	return !time.Now().Before(i.Expires) || i.Token.Expired(time.Now())
}

// Check says what is wrong with an invitation.
func (i Invitation) Check() error {
	if !i.Token.Role.Includes(Viewer) {
		return errors.New("the role must be viewer, operator or admin")
	}
	if i.lapsed() || time.Until(i.Expires) > MaxInvitation {
		return fmt.Errorf("an invitation must end in the future, within %d days", MaxInvitation/(24*time.Hour))
	}
	return i.Token.Check()
}

// Invite stores an invitation and gives its code, which cannot be shown again. A name that is known already,
// in any letter case, is that same person on one more device, and the invitation takes its spelling.
func (s *Store) Invite(invitation *Invitation) (code string, err error) {
	if err := invitation.Check(); err != nil {
		return "", err
	}
	code = strings.ToLower(rand.Text())
	invitation.Hash = Hash(code)
	guest := &invitation.Token
	err = s.change(func(c *contents) error {
		c.Invitations = slices.DeleteFunc(c.Invitations, Invitation.lapsed)
		if len(c.Invitations) >= maxInvitations {
			return fmt.Errorf("%w open invitations (%d): revoke some, or wait until they expire", ErrTooMany, maxInvitations)
		}
		if known, ok := c.namesake(guest.Name); ok && known.Role == Device {
			return fmt.Errorf("%w %q, for a device: choose another name", ErrExists, known.Name)
		} else if ok {
			guest.Name = known.Name
		}
		if s.isDeclared(guest.Name) {
			return fmt.Errorf("%w %q, in the config: choose another name", ErrExists, guest.Name)
		}
		c.Invitations = append(c.Invitations, *invitation)
		return nil
	})
	if err != nil {
		return "", err
	}
	return code, nil
}

// namesake finds whoever holds or is offered a name, by its exact spelling first.
func (c *contents) namesake(name string) (known Token, found bool) {
	all := slices.Clone(c.Tokens)
	for _, invitation := range c.Invitations {
		all = append(all, invitation.Token)
	}
	for _, token := range all {
		if token.Name == name || !found && strings.EqualFold(token.Name, name) {
			known, found = token, true
		}
	}
	return known, found
}

// Invitations lists those that are still open.
func (s *Store) Invitations() ([]Invitation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return slices.DeleteFunc(slices.Clone(s.stored.Invitations), Invitation.lapsed), s.broken
}

// Redeem uses an invitation up, and gives the secret of the token that it became.
func (s *Store) Redeem(code string) (secret string, used Invitation, err error) {
	hash := Hash(strings.ToLower(strings.TrimSpace(code)))
	admits := func(i Invitation) bool { return i.Hash == hash && !i.lapsed() }
	// Anyone may send a code, so a wrong one must not take the file's lock.
	if open, err := s.Invitations(); err != nil {
		return "", used, err
	} else if !slices.ContainsFunc(open, admits) {
		return "", used, ErrNoInvitation
	}
	err = s.change(func(c *contents) error {
		at := slices.IndexFunc(c.Invitations, admits)
		if at < 0 {
			return ErrNoInvitation
		}
		used = c.Invitations[at]
		c.Invitations = slices.Delete(c.Invitations, at, at+1)
		secret, err = c.add(&used.Token)
		return err
	})
	if err != nil {
		return "", Invitation{}, err
	}
	return secret, used, nil
}
