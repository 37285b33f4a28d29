package broker

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"slices"

	"golang.org/x/crypto/bcrypt"

	"siterelay/relay/join"
)

const (
	// maxOffers is how many offers for one code stay good. Each is an attempt to join that has not finished.
	maxOffers = 16
	// maxUsedCodes is how many of a site's codes are known to be used. An older one is merely wrong.
	maxUsedCodes = 4
)

var errNotAuthorized = errors.New("the user or the password is wrong")

func newPassword() string {
	var secret [32]byte
	rand.Read(secret[:])
	return hex.EncodeToString(secret[:])
}

// hashPassword uses the lowest cost: no password here can be guessed, and all sites sign in at once after a restart.
func hashPassword(password string) (string, error) {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	return string(hash), err
}

// findCode gives the site that a code is good for, or else a refusal and the site that it was for, if that is known.
func (b *Broker) findCode(r roster, secret string) (site, refusal string) {
	sum := digest(secret)
	for name, member := range r.Sites {
		switch {
		case slices.Contains(member.Used, sum):
			return name, join.RefusedUsed
		case member.Code != sum:
		case b.options.Now().Before(member.Expires):
			return name, ""
		default:
			return name, join.RefusedExpired
		}
	}
	return "", join.RefusedWrong
}

// offer answers a code with a password. The code is spent only when that is used.
func (b *Broker) offer(secret string) (join.Offer, error) {
	// A stranger's code is refused without a turn at the roster.
	if _, refusal := b.findCode(b.current(), secret); refusal != "" {
		return join.Offer{Refusal: refusal}, nil
	}
	var offer join.Offer
	err := b.change(func(next *roster) error {
		name, refusal := b.findCode(*next, secret)
		if refusal != "" {
			offer.Refusal = refusal
			return nil
		}
		offer = join.Offer{Site: name, Password: newPassword(), Stream: b.options.Stream}
		site := next.Sites[name]
		site.Offers = keepLast(site.Offers, digest(offer.Password), maxOffers)
		next.Sites[name] = site
		return nil
	})
	if err != nil {
		return join.Offer{Refusal: join.RefusedFault}, err
	}
	return offer, nil
}

// authenticate gives the stored hash that a password matches. One that was offered becomes the site's first.
func (b *Broker) authenticate(name, password, from string) (string, error) {
	if slices.Contains(b.current().Sites[name].Offers, digest(password)) {
		if err := b.spendCode(name, password, from); err != nil {
			return "", err
		}
	}
	hash := b.current().Sites[name].Password
	if bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) != nil {
		return "", errNotAuthorized
	}
	return hash, nil
}

// spendCode changes nothing if another offer was taken first.
func (b *Broker) spendCode(name, password, from string) error {
	var before member
	err := b.change(func(next *roster) error {
		site := next.Sites[name]
		if !slices.Contains(site.Offers, digest(password)) || !b.options.Now().Before(site.Expires) {
			return nil
		}
		before = site
		hash, err := hashPassword(password)
		next.Sites[name] = member{Password: hash, JoinedAt: b.options.Now().UTC(), Used: keepLast(site.Used, site.Code, maxUsedCodes)}
		return err
	})
	if err == nil && before.Code != "" {
		b.log.Info("a site joined", "audit", true, "site", name, "address", from, "replaced", before.Password != "")
	}
	return err
}
