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
	// AnotherDevice says that the name may be a known person's, and once it is stored, that it is.
	AnotherDevice bool `json:"another_device,omitempty"`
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
	return i.Token.CheckNew()
}

// Invite stores an invitation and gives its code, which cannot be shown again. The guest gets the inviter's limits
// and expiry. A known name, however it is written, is that same person on one more device, and keeps its spelling.
func (s *Store) Invite(inviter Token, invitation *Invitation) (code string, err error) {
	if inviter.Hash != "" {
		invitation.inherit(inviter)
	}
	if err := invitation.Check(); err != nil {
		return "", err
	}
	code = strings.ToLower(rand.Text())
	invitation.Hash = Hash(code)
	err = s.change(func(c *contents) error {
		if _, live, _ := s.Find(inviter.Hash); !live && inviter.Hash != "" {
			return ErrEnded
		}
		c.Invitations = slices.DeleteFunc(c.Invitations, Invitation.lapsed)
		if len(c.Invitations) >= maxInvitations {
			return fmt.Errorf("%w open invitations (%d): revoke some, or wait until they expire", ErrTooMany, maxInvitations)
		}
		if s.isDeclared(invitation.Token.Name) {
			return fmt.Errorf("%w %q, in the config: choose another name", ErrExists, invitation.Token.Name)
		}
		if err := c.settleName(inviter, invitation); err != nil {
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

// inherit keeps a guest from outranking or outlasting their inviter.
func (i *Invitation) inherit(inviter Token) {
	guest := &i.Token
	i.By, guest.InvitedBy, guest.Sites = inviter.Name, inviter.Name, inviter.Sites
	if guest.Role == Admin {
		guest.Devices = inviter.Devices
	}
	guest.endWith(inviter)
	if inviter.Expired(i.Expires) {
		i.Expires = inviter.Expires
	}
}

// settleName decides whether the guest may have a name that is known already.
func (c *contents) settleName(inviter Token, invitation *Invitation) error {
	guest := &invitation.Token
	holders := c.holders(guest.Name)
	meant := invitation.AnotherDevice
	invitation.AnotherDevice = false
	if len(holders) == 0 {
		return nil
	}
	if !slices.ContainsFunc(holders, func(t Token) bool { return t.Name == guest.Name }) {
		guest.Name = holders[0].Name
	}
	// A link that was lost is sent again without a question.
	resent := !slices.ContainsFunc(holders, func(t Token) bool { return t.Hash != "" || t.InvitedBy != guest.InvitedBy })
	switch {
	case slices.ContainsFunc(holders, func(t Token) bool { return t.Role == Device }):
		return fmt.Errorf("%w %q, for a device: choose another name", ErrExists, guest.Name)
	case guest.Name == inviter.Name:
		guest.InvitedBy = inviter.InvitedBy // or a name would back itself
	case slices.ContainsFunc(holders, func(t Token) bool { return !inviter.covers(t) || t.outlasts(inviter) }):
		return fmt.Errorf("%q %w", guest.Name, ErrOutranked)
	case !meant && !resent:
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
	return slices.DeleteFunc(slices.Clone(s.stored.Invitations), Invitation.lapsed), s.unknown()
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
		if at < 0 || !s.wouldWork(c.Invitations[at].Token) {
			return ErrNoInvitation
		}
		used = c.Invitations[at]
		if time.Until(used.Expires) > MaxInvitation+clockSlack {
			return ErrClock
		}
		c.Invitations = slices.Delete(c.Invitations, at, at+1)
		used.Token.Personal = true
		secret, err = c.add(&used.Token)
		return err
	})
	if err != nil {
		return "", Invitation{}, err
	}
	return secret, used, nil
}
