// Package oidc signs people in with their company's OpenID Connect provider.
//
// Start with SignIn: Begin sends a browser to the provider, and Finish turns its return into a code of package tokens.
// attempt.go ties the two together, provider.go talks to the provider, claims.go reads what it says, and grants.go
// decides what that gives.
package oidc

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"
	"time"

	"siterelay/relay/tokens"
)

// CallbackPath is where the provider sends people back to, under the gateway's address.
const CallbackPath = "/v1/oidc/callback"

// Why a sign-in fails, besides a *Refusal. The rest of an error's text is for the admin, and holds no secret.
var (
	ErrOff       = errors.New("company sign-in is not set up")
	ErrStale     = errors.New("this browser did not begin this sign-in here, or it is used or too old")
	ErrCancelled = errors.New("the provider did not sign the person in")
	ErrProvider  = errors.New("the provider cannot be used")
)

// Options is the config's [oidc]. With no Issuer, nobody signs in.
type Options struct {
	Issuer, ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret string
	// CA is PEM, trusted beside the system's authorities.
	CA string
	// Scopes, if any, are asked for in place of the usual ones.
	Scopes   []string
	Lifetime time.Duration
	Grants   []Grant
	// Site is a gateway's own. It is empty on a hub.
	Site string
}

// SignIn is the company sign-in of one gateway or hub. It asks the provider nothing until someone signs in.
type SignIn struct {
	tokens   *tokens.Store
	provider atomic.Pointer[provider]
	attempts attempts
}

// New gives a SignIn that is off until Apply.
func New(store *tokens.Store) *SignIn { return &SignIn{tokens: store} }

// Apply puts a config in force, also for those who are signed in already.
func (s *SignIn) Apply(options Options) {
	s.tokens.SetCompanyRule(options.rule)
	var next *provider
	if options.Issuer != "" {
		next = newProvider(options)
	}
	if old := s.provider.Swap(next); old != nil {
		old.client.CloseIdleConnections()
	}
}

// Close ends the idle connections to the provider.
func (s *SignIn) Close() {
	if p := s.provider.Load(); p != nil {
		p.client.CloseIdleConnections()
	}
}

// Enabled reports whether the config has a provider.
func (s *SignIn) Enabled() bool { return s.provider.Load() != nil }

// Browser is the one that signs in.
type Browser struct {
	// Secret is a random text that only this browser has, in a cookie.
	Secret string
	// BaseURL is where it reaches the gateway.
	BaseURL string
}

// Begin gives the provider's address to send a browser to. With again, the provider is to ask who is there even if it knows.
func (s *SignIn) Begin(ctx context.Context, browser Browser, again bool) (string, error) {
	p := s.provider.Load()
	if p == nil {
		return "", ErrOff
	}
	found, err := p.discover(ctx)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrProvider, err)
	}
	return found.loginURL(s.attempts.begin(p.id(), browser), again), nil
}

// Admitted is a person who may come in.
type Admitted struct {
	// Code is for tokens.Store.Redeem.
	Code    string
	Token   tokens.Token
	Subject string
}

// Finish takes the query with which the provider sent a browser back.
func (s *SignIn) Finish(ctx context.Context, browser Browser, query url.Values) (Admitted, error) {
	p := s.provider.Load()
	if p == nil {
		return Admitted{}, ErrOff
	}
	attempt, ours := s.attempts.resume(p.id(), browser, query.Get("state"))
	if !ours {
		return Admitted{}, ErrStale
	}
	if err := p.checkReturn(query); err != nil {
		return Admitted{}, err
	}
	if !s.attempts.spend(attempt) {
		return Admitted{}, ErrStale
	}
	person, err := p.identify(ctx, attempt, query.Get("code"))
	if err != nil {
		s.attempts.forget(attempt) // or strangers could fill the list
		return Admitted{}, fmt.Errorf("%w: %w", ErrProvider, err)
	}
	return s.admit(p.Options, person)
}

func (s *SignIn) admit(options Options, person identity) (Admitted, error) {
	claims, err := person.valuesFor(options.Grants)
	if err != nil {
		return Admitted{}, fmt.Errorf("%w: %w", ErrProvider, err)
	}
	// A passing failure must not end the person's other sign-ins.
	if _, fits := firstFit(options.Grants, claims); !fits && person.userInfoErr != nil {
		return Admitted{}, fmt.Errorf("%w: the ID token's claims are not enough, and %w", ErrProvider, person.userInfoErr)
	}
	who := tokens.Company{Provider: options.id(), Subject: person.subject, Claims: claims, At: time.Now()}
	code, token, err := s.tokens.AdmitCompany(who, person.name())
	if errors.Is(err, tokens.ErrNoGrant) {
		return Admitted{}, options.refusal(person, claims)
	}
	return Admitted{Code: code, Token: token, Subject: person.subject}, err
}
