package broker

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"siterelay/relay/join"
)

const (
	// DefaultTTL is how long a code lasts.
	DefaultTTL = 7 * 24 * time.Hour
	// MaxTTL is the longest that one may.
	MaxTTL = 366 * 24 * time.Hour
	// MaxSites is as many as a hub takes.
	MaxSites = 5000
)

// Why the roster refuses a change. Any other error is ErrDamaged, or the disk's.
var (
	// ErrInvalid is for a bad name, address or lifetime, and for too many sites.
	ErrInvalid = errors.New("cannot add that")
	ErrJoined  = errors.New("has joined already")
	ErrUnknown = errors.New("the hub has added no such site")
)

// AddOptions has a default for every field.
type AddOptions struct {
	// Replace allows a site that has joined. Its old credential ends when the new code is used.
	Replace bool
	TTL     time.Duration
	// Address is as in Options, for these codes only.
	Address string
}

// Invitation is a site's join code, which is a secret and cannot be had again.
type Invitation struct {
	Site, Code string
	Expires    time.Time
}

// Member is a site that has been added.
type Member struct {
	Site   string
	Joined bool
	// JoinedAt is when it got its present credential.
	JoinedAt time.Time
	// CodeExpires is zero unless it has a code that was not used. It may be past.
	CodeExpires time.Time
}

// Add gives a code for each name, or for none. A site's new code ends its earlier one.
func (b *Broker) Add(names []string, options AddOptions) ([]Invitation, error) {
	if options.TTL < 0 || options.TTL > MaxTTL {
		return nil, fmt.Errorf("%w: a code's lifetime must be above 0, and a year at most", ErrInvalid)
	}
	addresses, err := b.Addresses(options.Address)
	if err != nil {
		return nil, err
	}
	expires := b.options.Now().Add(cmp.Or(options.TTL, DefaultTTL)).UTC()
	var invitations []Invitation
	err = b.change(func(next *roster) error {
		if err := next.checkNew(names, options.Replace); err != nil {
			return err
		}
		next.addHosts(addresses)
		for _, name := range names {
			code := join.Code{Addresses: addresses, Pin: b.authority.pin()}
			rand.Read(code.Secret[:])
			site := next.Sites[name]
			site.Code = digest(hex.EncodeToString(code.Secret[:]))
			site.Expires = expires
			site.Offers = nil
			next.Sites[name] = site
			invitations = append(invitations, Invitation{Site: name, Code: code.Text(), Expires: expires})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return invitations, nil
}

// Manual is what goes under [uplink] on a gateway that cannot join. Its user is the site's name.
type Manual struct {
	URL, Password string
	// CA is the text of its ca_file.
	CA string
}

// AddManual adds a site as joined. With Replace, the site's old credential ends at once. TTL is not used.
func (b *Broker) AddManual(name string, options AddOptions) (Manual, error) {
	addresses, err := b.Addresses(options.Address)
	if err != nil {
		return Manual{}, err
	}
	password := newPassword()
	err = b.change(func(next *roster) error {
		if err := next.checkNew([]string{name}, options.Replace); err != nil {
			return err
		}
		hash, err := hashPassword(password)
		next.addHosts(addresses)
		next.Sites[name] = member{Password: hash, JoinedAt: b.options.Now().UTC(), Used: next.Sites[name].Used}
		return err
	})
	if err != nil {
		return Manual{}, err
	}
	return Manual{URL: "tls://" + strings.Join(addresses, ",tls://"), Password: password, CA: b.authority.certificatePEM()}, nil
}

// checkNew refuses names that differ only in case, since a pattern of sites could not tell them apart.
func (r *roster) checkNew(names []string, replace bool) error {
	if len(names) == 0 || len(names) > MaxSites {
		return fmt.Errorf("%w: name 1 to %d sites", ErrInvalid, MaxSites)
	}
	spellings := map[string]string{}
	for name := range r.Sites {
		spellings[strings.ToLower(name)] = name
	}
	named := map[string]bool{}
	for _, name := range names {
		if err := join.CheckSiteName(name); err != nil {
			return fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		switch other := spellings[strings.ToLower(name)]; {
		case named[name]:
			return fmt.Errorf("%w: %q is named twice", ErrInvalid, name)
		case other != "" && other != name:
			return fmt.Errorf("%w: %q differs from %q only in its capitals", ErrInvalid, name, other)
		case r.Sites[name].Password != "" && !replace:
			return fmt.Errorf("%q %w", name, ErrJoined)
		}
		named[name] = true
		spellings[strings.ToLower(name)] = name
	}
	if len(spellings) > MaxSites {
		return fmt.Errorf("%w: a hub takes %d sites at most", ErrInvalid, MaxSites)
	}
	return nil
}

// Remove ends a site's credential and its code. Once it returns, the site's connections are closed, and the server has read the last of them.
func (b *Broker) Remove(name string) error {
	var connected *share
	err := b.change(func(next *roster) error {
		if _, known := next.Sites[name]; !known {
			return fmt.Errorf("%w: %.80q", ErrUnknown, name)
		}
		delete(next.Sites, name)
		connected = b.shareOf(name)
		return nil
	})
	if err == nil && connected != nil {
		connected.carrying.Wait()
	}
	return err
}

// Members lists the sites by name.
func (b *Broker) Members() []Member {
	sites := b.current().Sites
	members := make([]Member, 0, len(sites))
	for _, name := range slices.Sorted(maps.Keys(sites)) {
		site := sites[name]
		members = append(members, Member{Site: name, Joined: site.Password != "", JoinedAt: site.JoinedAt, CodeExpires: site.Expires})
	}
	return members
}

// Changed gives a channel that is closed at the next change of the roster. Take it before calling Members, and anew each time.
func (b *Broker) Changed() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.changed
}
