package tokens

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// DefaultInvitation is how long an invitation stays open, unless asked otherwise.
const DefaultInvitation = 24 * time.Hour

const (
	maxInvitationTime = 30 * 24 * time.Hour
	maxInvitations    = 1000
)

// ErrNoInvitation is the answer to a code that admits nobody.
var ErrNoInvitation = errors.New("this invitation has been used, has expired or was withdrawn: ask for a new one")

// Invitation is a code that becomes a token, once.
type Invitation struct {
	// Token is what the guest gets, without a hash yet.
	Token Token `json:"token"`
	// By is the actor who invited, or empty for the command line.
	By      string    `json:"by,omitempty"`
	Expires time.Time `json:"expires"`
	// AnotherDevice, going into Invite, allows the name of a known person. Coming out, it says that the name is one.
	AnotherDevice bool `json:"another_device,omitempty"`
	// Hash is the code's.
	Hash string `json:"hash,omitempty"`
}

func (i Invitation) expired() bool {
	return !time.Now().Before(i.Expires) || i.Token.Expired(time.Now())
}

// Check says what is wrong with an invitation.
func (i Invitation) Check() error {
	if !i.Token.Role.Includes(Viewer) {
		return errors.New("the role must be viewer, operator or admin")
	}
	if i.expired() || time.Until(i.Expires) > maxInvitationTime {
		return fmt.Errorf("an invitation must end in the future, within %d days", maxInvitationTime/(24*time.Hour))
	}
	return i.Token.CheckNew()
}

// Invite stores an invitation and gives its code, which cannot be shown again. The guest gets the inviter's limits
// and expiry, and may be given fewer groups. A known name, however it is written, is that same person on one more device, and keeps its spelling.
func (s *Store) Invite(inviter Token, invitation *Invitation) (code string, err error) {
	fromCommandLine := inviter.Hash == ""
	if !fromCommandLine {
		if err := invitation.inherit(inviter); err != nil {
			return "", err
		}
	}
	if err := invitation.Check(); err != nil {
		return "", err
	}
	code = newCode()
	invitation.Hash = Hash(code)
	err = s.change(func(c *contents) error {
		if _, live, _ := s.Find(inviter.Hash); !live && !fromCommandLine {
			return ErrEnded
		}
		c.Invitations = slices.DeleteFunc(c.Invitations, Invitation.expired)
		if len(c.Invitations) >= maxInvitations {
			return fmt.Errorf("%w open invitations (%d): revoke some, or wait until they expire", ErrTooMany, maxInvitations)
		}
		if s.isDeclared(invitation.Token.Name) {
			return fmt.Errorf("%w %q, in the config: choose another name", ErrExists, invitation.Token.Name)
		}
		if err := c.resolveName(inviter, invitation); err != nil {
			return err
		}
		c.Invitations = append(c.Invitations, *invitation)
		return nil
	})
	if err != nil {
		return "", err
	}
	return code, nil
}

func newCode() string { return strings.ToLower(rand.Text()) }

// inherit keeps a guest from outranking or outlasting their inviter.
func (i *Invitation) inherit(inviter Token) error {
	guest := &i.Token
	scope, err := inviter.CappedAt(guest.Role).NarrowedTo(guest.Groups)
	if err != nil {
		return err
	}
	i.By = inviter.Name
	guest.InvitedBy = inviter.Name
	guest.Scope = scope
	guest.Company = inviter.Company
	guest.capExpiry(inviter)
	if inviter.Expired(i.Expires) {
		i.Expires = inviter.Expires
	}
	return nil
}

// resolveName decides whether the guest may have a name that is known already, and gives them its stored spelling.
func (c *contents) resolveName(inviter Token, invitation *Invitation) error {
	guest := &invitation.Token
	holders := c.holders(guest.Name)
	if len(holders) == 0 {
		invitation.AnotherDevice = false
		return nil
	}
	anyHolder := func(is func(Token) bool) bool { return slices.ContainsFunc(holders, is) }
	if !anyHolder(func(t Token) bool { return t.Name == guest.Name }) {
		guest.Name = holders[0].Name
	}
	// If only this inviter's unused links have the name, a link was lost and is being sent again.
	resent := !anyHolder(func(t Token) bool { return t.Hash != "" || t.InvitedBy != guest.InvitedBy })
	switch {
	case anyHolder(func(t Token) bool { return t.Role == Device }):
		return fmt.Errorf("%w %q, for a device: choose another name", ErrExists, guest.Name)
	case guest.Name == inviter.Name:
		guest.InvitedBy = inviter.InvitedBy // or a name would back itself
	case anyHolder(func(t Token) bool { return !t.within(inviter.Scope) || t.outlasts(inviter) }):
		return fmt.Errorf("%q %w", guest.Name, ErrOutranked)
	case !invitation.AnotherDevice && !resent:
		return fmt.Errorf("%q %w: choose another name, or say that this is another device of theirs", guest.Name, ErrNameInUse)
	}
	invitation.AnotherDevice = !resent
	return nil
}

// Invitations lists those that are still open.
func (s *Store) Invitations() ([]Invitation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return slices.DeleteFunc(slices.Clone(s.stored.Invitations), Invitation.expired), s.errIfNeverRead()
}

// FindInvitation gives the invitation that a code would redeem, and leaves it open.
func (s *Store) FindInvitation(code string) (Invitation, error) {
	open, err := s.Invitations()
	if err != nil {
		return Invitation{}, err
	}
	at, err := s.redeemable(open, code)
	if err != nil {
		return Invitation{}, err
	}
	return open[at], nil
}

// redeemable gives the index of a code's invitation.
func (s *Store) redeemable(invitations []Invitation, code string) (int, error) {
	hash := Hash(strings.ToLower(strings.TrimSpace(code)))
	at := slices.IndexFunc(invitations, func(i Invitation) bool { return i.Hash == hash && !i.expired() })
	if at < 0 || !s.isBacked(invitations[at].Token) {
		return 0, ErrNoInvitation
	}
	if time.Until(invitations[at].Expires) > maxInvitationTime+clockSlack {
		return 0, ErrClock
	}
	return at, nil
}

// Redeem uses an invitation up, and gives the secret of the token that it became.
func (s *Store) Redeem(code string) (secret string, used Invitation, err error) {
	// Anyone may send a code, so a wrong one must not take the file's lock.
	if _, err := s.FindInvitation(code); err != nil {
		return "", Invitation{}, err
	}
	err = s.change(func(c *contents) error {
		at, err := s.redeemable(c.Invitations, code)
		if err != nil {
			return err
		}
		used = c.Invitations[at]
		used.Token.Personal = true
		c.Invitations = slices.Delete(c.Invitations, at, at+1)
		secret, err = c.add(&used.Token)
		return err
	})
	if err != nil {
		return "", Invitation{}, err
	}
	return secret, used, nil
}
