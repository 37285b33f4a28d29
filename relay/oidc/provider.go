package oidc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"
)

// discoveryTime is how long a provider's addresses and keys are kept. A new key is fetched at once, and a withdrawn one ends with this.
const discoveryTime = 15 * time.Minute

// provider is one config's provider.
type provider struct {
	Options
	client *http.Client
	// asking lets any number of browsers wait for one discovery.
	asking singleflight.Group
	known  atomic.Pointer[discovery]
}

// discovery is what a provider says of itself.
type discovery struct {
	*gooidc.Provider
	oauth   *oauth2.Config
	keysURL string
	at      time.Time
}

func newProvider(options Options) *provider {
	return &provider{Options: options, client: newClient(options.CA)}
}

// id changes when a subject may mean someone else.
func (o Options) id() string { return strings.TrimSuffix(o.Issuer, "/") + " " + o.ClientID }

func (p *provider) isIssuer(issuer string) bool {
	return strings.TrimSuffix(issuer, "/") == strings.TrimSuffix(p.Issuer, "/")
}

func (p *provider) discover(ctx context.Context) (*discovery, error) {
	if known := p.known.Load(); known != nil && time.Since(known.at) < discoveryTime {
		return known, nil
	}
	// The client's timeout ends the request, so that one browser that leaves does not fail the others.
	answer := p.asking.DoChan("", func() (any, error) { return p.fetchDiscovery(context.WithoutCancel(ctx)) })
	select {
	case result := <-answer:
		found, _ := result.Val.(*discovery)
		return found, result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *provider) fetchDiscovery(ctx context.Context) (*discovery, error) {
	// The issuer is compared below, where a slash at its end does not matter.
	ctx = gooidc.ClientContext(ctx, p.client)
	document, err := gooidc.NewProvider(gooidc.InsecureIssuerURLContext(ctx, p.Issuer), p.Issuer)
	if err != nil {
		return nil, fmt.Errorf("discovery: %w", err)
	}
	var said struct {
		gooidc.ProviderConfig
		Scopes []string `json:"scopes_supported"`
	}
	if err := document.Claims(&said); err != nil {
		return nil, fmt.Errorf("discovery: %w", err)
	}
	if err := p.checkEndpoints(said.ProviderConfig); err != nil {
		return nil, fmt.Errorf("discovery: %w", err)
	}
	// A token that is signed with the client's own secret, or not at all, is never taken.
	said.Algorithms = slices.DeleteFunc(said.Algorithms, func(name string) bool { return name == "none" || strings.HasPrefix(name, "HS") })
	found := &discovery{Provider: said.NewProvider(ctx), keysURL: said.JWKSURL, at: time.Now()}
	found.oauth = &oauth2.Config{ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: found.Endpoint(), Scopes: p.scopes(said.Scopes)}
	if p.ClientSecret == "" {
		found.oauth.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	p.known.Store(found)
	return found, nil
}

func (p *provider) checkEndpoints(said gooidc.ProviderConfig) error {
	if !p.isIssuer(said.IssuerURL) {
		return fmt.Errorf("the provider calls itself %.200q, and oidc.issuer must be that", said.IssuerURL)
	}
	endpoints := [][2]string{{"authorization_endpoint", said.AuthURL}, {"token_endpoint", said.TokenURL}, {"jwks_uri", said.JWKSURL}}
	if said.UserInfoURL != "" {
		endpoints = append(endpoints, [2]string{"userinfo_endpoint", said.UserInfoURL})
	}
	for _, endpoint := range endpoints {
		name, address := endpoint[0], endpoint[1]
		if err := CheckAddress(address); err != nil {
			return fmt.Errorf("its %s %w", name, err)
		}
		if strings.HasPrefix(p.Issuer, "https:") && !strings.HasPrefix(address, "https:") {
			return fmt.Errorf("its %s must start with https://, as the issuer does", name)
		}
	}
	return nil
}

// scopes adds the scope named like a grant's claim, such as "groups", only where it is offered: others refuse one that they do not know.
func (p *provider) scopes(offered []string) []string {
	wanted := p.Scopes
	if len(wanted) == 0 {
		wanted = []string{"profile", "email"}
		for _, grant := range p.Grants {
			if slices.Contains(offered, grant.Claim) {
				wanted = append(wanted, grant.Claim)
			}
		}
	}
	scopes := []string{gooidc.ScopeOpenID}
	for _, scope := range wanted {
		if !slices.Contains(scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

func (d *discovery) loginURL(a attempt, again bool) string {
	options := []oauth2.AuthCodeOption{a.redirectOption(), gooidc.Nonce(a.nonce), oauth2.S256ChallengeOption(a.verifier)}
	if again {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	return d.oauth.AuthCodeURL(a.state, options...)
}

func (a attempt) redirectOption() oauth2.AuthCodeOption {
	return oauth2.SetAuthURLParam("redirect_uri", a.redirectURL)
}

// Check reads a provider's description and keys, as a sign-in would. Only a real sign-in tries the client's secret.
func Check(ctx context.Context, options Options) error {
	p := newProvider(options)
	defer p.client.CloseIdleConnections()
	found, err := p.discover(ctx)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, found.keysURL, nil)
	if err != nil {
		return err
	}
	reply, err := p.client.Do(request)
	if err != nil {
		return fmt.Errorf("keys: %w", err)
	}
	defer reply.Body.Close()
	var set struct{ Keys []json.RawMessage }
	if err := json.NewDecoder(reply.Body).Decode(&set); err != nil || len(set.Keys) == 0 {
		return errors.New("keys: its jwks_uri lists none")
	}
	return nil
}
