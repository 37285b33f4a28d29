package oidc

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

const (
	// exchangeTimeout covers all the requests of one callback.
	exchangeTimeout = 20 * time.Second
	maxCodeBytes    = 8 << 10
	// maxSubjectBytes is the standard's.
	maxSubjectBytes = 255
)

// checkReturn looks at a callback's query, before the provider is asked about it.
func (p *provider) checkReturn(query url.Values) error {
	switch code := query.Get("error"); {
	case query.Has("iss") && !p.isIssuer(query.Get("iss")):
		return fmt.Errorf("%w: the answer names another issuer", ErrProvider)
	case code == "access_denied":
		return ErrCancelled
	case code != "":
		return fmt.Errorf("%w: it answered %s", ErrProvider, explain(code, query.Get("error_description")))
	case query.Get("code") == "" || len(query.Get("code")) > maxCodeBytes:
		return ErrStale
	}
	return nil
}

// identify trades a code for what the provider says of the person.
func (p *provider) identify(ctx context.Context, a attempt, code string) (identity, error) {
	ctx, cancel := context.WithTimeout(gooidc.ClientContext(ctx, p.client), exchangeTimeout)
	defer cancel()
	found, err := p.discover(ctx)
	if err != nil {
		return identity{}, err
	}
	token, err := found.oauth.Exchange(ctx, code, a.redirectOption(), oauth2.VerifierOption(a.verifier))
	if refused, is := errors.AsType[*oauth2.RetrieveError](err); is {
		return identity{}, fmt.Errorf("its token endpoint answered %d, %s", refused.Response.StatusCode, explain(refused.ErrorCode, refused.ErrorDescription))
	}
	if err != nil {
		return identity{}, err
	}
	person, err := p.verify(ctx, found, token, a.nonce)
	if err != nil {
		return identity{}, fmt.Errorf("the ID token: %w", err)
	}
	if found.UserInfoEndpoint() != "" && person.lacksAny(p.Grants) {
		person.userInfo, person.userInfoErr = found.userInfo(ctx, token, person.subject)
	}
	return person, nil
}

func (p *provider) verify(ctx context.Context, found *discovery, token *oauth2.Token, nonce string) (identity, error) {
	signed, _ := token.Extra("id_token").(string)
	if signed == "" {
		return identity{}, errors.New("there is none; the client must be one for OpenID Connect")
	}
	verified, err := found.Verifier(&gooidc.Config{ClientID: p.ClientID}).Verify(ctx, signed)
	if _, expired := errors.AsType[*gooidc.TokenExpiredError](err); expired {
		return identity{}, fmt.Errorf("%w; check this machine's clock", err)
	}
	if err != nil {
		return identity{}, err
	}
	person := identity{subject: verified.Subject}
	if err := verified.Claims(&person.idToken); err != nil {
		return identity{}, err
	}
	party, namesParty := person.idToken["azp"]
	switch {
	case verified.Nonce != nonce:
		return identity{}, errors.New("its nonce is not this sign-in's")
	case namesParty && party != any(p.ClientID):
		return identity{}, errors.New("it was given to another client")
	case person.subject == "" || len(person.subject) > maxSubjectBytes:
		return identity{}, fmt.Errorf("its sub must have 1 to %d bytes", maxSubjectBytes)
	}
	return person, nil
}

func (d *discovery) userInfo(ctx context.Context, token *oauth2.Token, subject string) (claims, error) {
	info, err := d.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return nil, fmt.Errorf("userinfo failed: %w", err)
	}
	if info.Subject != subject {
		return nil, errors.New("userinfo is about someone else")
	}
	var all claims
	if err := info.Claims(&all); err != nil {
		return nil, fmt.Errorf("userinfo failed: %w", err)
	}
	return all, nil
}

// explain words an OAuth error. Of the provider's own text it keeps only Entra's number, since the rest may repeat a secret or a code.
func explain(code, description string) string {
	advice := map[string]string{
		"invalid_client":      "check oidc.client_id and the client secret, which may have expired",
		"unauthorized_client": "check the client secret, and that the client may use the authorization code flow",
		"invalid_grant":       "the code was used or too old, or the redirect address differs from the registered one",
		"invalid_scope":       "set oidc.scopes to those that this client may ask for",
	}
	others := []string{"invalid_request", "unsupported_grant_type", "unsupported_response_type", "server_error", "temporarily_unavailable",
		"access_denied", "login_required", "consent_required", "interaction_required"}
	text := "an error of its own"
	if advice[code] != "" {
		text = code + ": " + advice[code]
	} else if slices.Contains(others, code) {
		text = code
	}
	var number uint32
	if _, err := fmt.Fscanf(strings.NewReader(description), "AADSTS%d", &number); err == nil {
		text += fmt.Sprintf(" (AADSTS%d)", number)
	}
	return text
}
