package senders

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"siterelay/relay/alerts/internal/attempt"
	"siterelay/relay/alerts/internal/web"
	"siterelay/relay/lazy"
	"siterelay/relay/retry"
)

const (
	microsoftTokenURL = "https://login.microsoftonline.com/%s/oauth2/v2.0/token"
	microsoftScope    = "https://outlook.office365.com/.default"
	// tokenMargin is how long before its end a token is replaced.
	tokenMargin = 2 * time.Minute
)

// OAuth signs in to a mail server with an app's client credentials, in place of a password.
type OAuth struct {
	Tenant       string
	ClientID     string
	ClientSecret string
	// TokenURL and Scope are empty for those of Microsoft 365.
	TokenURL string
	Scope    string
}

func (o OAuth) isSet() bool { return o != OAuth{} }

// keys lists the config keys that are set.
func (o OAuth) keys() []string {
	var keys []string
	for _, key := range []struct{ name, value string }{
		{"tenant", o.Tenant}, {"client_id", o.ClientID}, {"client_secret", o.ClientSecret}, {"token_url", o.TokenURL}, {"scope", o.Scope},
	} {
		if key.value != "" {
			keys = append(keys, key.name)
		}
	}
	return keys
}

// secrets lists what the token service may repeat of a request, and no error may.
func (o OAuth) secrets() []string {
	secrets := []string{o.ClientSecret, url.QueryEscape(o.ClientSecret)}
	if address := parseURL(o.TokenURL, "https", "http"); address != nil && address.RequestURI() != "/" {
		secrets = append(secrets, address.RequestURI())
	}
	return secrets
}

var tenantName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9.-]{0,252}$`)

func checkOAuth(target Target) []Mistake {
	o := target.OAuth
	if !o.isSet() {
		return nil
	}
	var mistakes []Mistake
	if o.ClientID == "" {
		mistakes = append(mistakes, Mistake{"client_id", "is required for OAuth"})
	}
	if o.ClientSecret == "" {
		mistakes = append(mistakes, Mistake{"client_secret", "is required for OAuth"})
	}
	if target.Password != "" {
		mistakes = append(mistakes, Mistake{"password", "is not used with OAuth; remove it"})
	}
	switch {
	case o.Tenant == "" && o.TokenURL == "":
		mistakes = append(mistakes, Mistake{"tenant", "is required for OAuth, unless token_url is set"})
	case o.Tenant != "" && o.TokenURL != "":
		mistakes = append(mistakes, Mistake{"tenant", "is not used with token_url; keep one of them"})
	case o.Tenant != "" && !tenantName.MatchString(o.Tenant):
		mistakes = append(mistakes, Mistake{"tenant", `must be the directory's ID, or its domain, such as "shop.onmicrosoft.com"`})
	case o.TokenURL != "" && !isSafeTokenURL(o.TokenURL):
		mistakes = append(mistakes, Mistake{"token_url", "must start with https:// (or http:// on loopback), and hold no user or password"})
	}
	return mistakes
}

func isSafeTokenURL(text string) bool {
	address := parseURL(text, "https", "http")
	return address != nil && address.User == nil && (address.Scheme == "https" || isLoopback(address.Hostname()))
}

// accessToken is the last one that the token service gave.
type accessToken struct{ last atomic.Pointer[oauth2.Token] }

// get gives "" if there is no token, or its end is near. One with no stated end serves until it is refused.
func (a *accessToken) get() string {
	token := a.last.Load()
	if token == nil || !token.Expiry.IsZero() && time.Until(token.Expiry) < tokenMargin {
		return ""
	}
	return token.AccessToken
}

func (a *accessToken) drop() { a.last.Store(nil) }

func (c *Client) oauthToken(ctx context.Context) (token string, wasCached bool, err error) {
	if cached := c.accessToken.get(); cached != "" {
		return cached, true, nil
	}
	o := c.target.OAuth
	service := clientcredentials.Config{
		ClientID:     o.ClientID,
		ClientSecret: o.ClientSecret,
		TokenURL:     cmp.Or(o.TokenURL, fmt.Sprintf(microsoftTokenURL, o.Tenant)),
		Scopes:       []string{cmp.Or(o.Scope, microsoftScope)},
		AuthStyle:    oauth2.AuthStyleInParams, // Left to find out, the library would try a wrong secret twice.
	}
	fresh, err := service.Token(context.WithValue(ctx, oauth2.HTTPClient, c.http))
	if err != nil {
		return "", false, explainTokenError(ctx, err, o.secrets())
	}
	c.accessToken.last.Store(fresh)
	return fresh.AccessToken, false, nil
}

func explainTokenError(ctx context.Context, err error, secrets []string) error {
	if refusal, isRefusal := errors.AsType[*oauth2.RetrieveError](err); isRefusal {
		return explainTokenRefusal(refusal, secrets)
	}
	const failed = "the token service gave no token: "
	if ctx.Err() != nil {
		return mailError(attempt.Unreachable, failed+"%w", context.Cause(ctx))
	}
	if withURL, hasURL := errors.AsType[*url.Error](err); hasURL {
		err = withURL.Err
	}
	explained := web.ExplainNoReply(&quotedError{err})
	return &attempt.Error{Kind: attempt.Unreachable, Err: fmt.Errorf(failed+"%w", explained), OwnWords: failed + web.NoReplyInOwnWords(explained)}
}

func explainTokenRefusal(refusal *oauth2.RetrieveError, secrets []string) error {
	status := refusal.Response.StatusCode
	// Microsoft's description begins with its own code, and ends with identifiers that differ each time.
	description, _, _ := strings.Cut(refusal.ErrorDescription, "Trace ID:")
	code, _, _ := strings.Cut(description, ":")
	cause := cmp.Or(entraCause(code), description, refusal.ErrorCode, http.StatusText(status))

	kind := attempt.Denied
	switch {
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout,
		refusal.ErrorCode == "temporarily_unavailable":
		kind = attempt.Unreachable
	case status == http.StatusUnauthorized, refusal.ErrorCode == "invalid_client":
		kind = attempt.BadLogin
	}
	return &attempt.Error{
		Kind:       kind,
		RetryAfter: retry.After(refusal.Response.Header),
		Err:        fmt.Errorf("the token service answered %d: %s", status, quoteServer(cause, secrets...)),
		OwnWords:   fmt.Sprintf("the token service answered %d: %s", status, cmp.Or(entraCause(code), "check the keys that sign in")),
	}
}

// entraCause puts the common codes of Microsoft's token service in the config's terms. It gives "" for any other.
func entraCause(code string) string {
	cause, isKnown := map[string]string{
		"AADSTS7000215": "client_secret is wrong; it is the secret's Value, not its ID",
		"AADSTS7000222": "client_secret has expired; make a new one in the app's registration",
		"AADSTS700016":  "this tenant has no app with this client_id",
		"AADSTS90002":   "there is no such tenant",
	}[code]
	if !isKnown {
		return ""
	}
	return cause + " (" + code + ")"
}
