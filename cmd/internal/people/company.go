package people

import (
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"siterelay/relay/oidc"
	"siterelay/rtc/api"
)

const loginPath = "/v1/oidc/login"

// CompanyOptions is what the routes of company sign-in need.
type CompanyOptions struct {
	SignIn *oidc.SignIn
	Log    *slog.Logger
	// PublicURL is empty to use the address that each request was sent to.
	PublicURL string
}

type company struct {
	CompanyOptions
	// Anyone can cause these lines of the log. Each kind has its own allowance, so that one cannot drown another.
	staleLines, providerLines, refusalLines *rate.Limiter
}

// CompanyRoutes gives the routes of company sign-in. They are there without [oidc] too, since a reload may add it.
func CompanyRoutes(options CompanyOptions) []api.Route {
	allowance := func() *rate.Limiter { return rate.NewLimiter(rate.Every(10*time.Second), 20) }
	c := company{options, allowance(), allowance(), allowance()}
	return []api.Route{
		{Pattern: "GET /v1/oidc", Need: api.NoToken, Handler: c.offer},
		{Pattern: "GET " + loginPath, Need: api.NoToken, Handler: c.login},
		{Pattern: "GET " + oidc.CallbackPath, Need: api.NoToken, Handler: c.callback},
	}
}

// offer names public_url, since the cookie must be set at the address that the provider returns to.
func (c company) offer(w http.ResponseWriter, _ *http.Request, _ api.Caller) error {
	if !c.SignIn.Enabled() {
		return api.WriteJSON(w, map[string]any{"enabled": false})
	}
	return api.WriteJSON(w, map[string]any{"enabled": true, "login": c.PublicURL + loginPath})
}

func (c company) login(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	browser, cookie := c.browserOf(r)
	// A secret that the browser has stays, so that several tabs can sign in at once.
	if browser.Secret == "" {
		browser.Secret = rand.Text()
	}
	target, err := c.SignIn.Begin(r.Context(), browser, r.URL.Query().Get("again") == "true")
	if err != nil {
		c.fail(w, caller, browser, err)
		return nil
	}
	cookie.Value = browser.Secret
	http.SetCookie(w, cookie)
	redirect(w, target)
	return nil
}

func (c company) callback(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	browser, _ := c.browserOf(r)
	admitted, err := c.SignIn.Finish(r.Context(), browser, r.URL.Query())
	if err != nil {
		c.fail(w, caller, browser, err)
		return nil
	}
	token := admitted.Token
	c.Log.Info("company sign-in admitted", "audit", true, "actor", token.Name, "address", caller.Address, "subject", admitted.Subject,
		"role", token.Role, "sites", token.Sites, "groups", token.Groups, "until", token.Expires.Truncate(time.Second))
	redirect(w, c.PublicURL+"/#invite="+admitted.Code)
	return nil
}

// browserOf also gives the cookie that holds its secret, without the value.
func (c company) browserOf(r *http.Request) (oidc.Browser, *http.Cookie) {
	browser := oidc.Browser{BaseURL: c.PublicURL}
	switch {
	case c.PublicURL != "":
	case r.TLS != nil:
		browser.BaseURL = "https://" + r.Host
	default:
		browser.BaseURL = "http://" + r.Host
	}
	// Lax, since the browser comes back from the provider's site.
	cookie := &http.Cookie{Name: "siterelay_login", Path: "/", MaxAge: int(oidc.AttemptTime.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if strings.HasPrefix(browser.BaseURL, "https:") {
		cookie.Name = "__Host-" + cookie.Name // A neighbouring host cannot set such a cookie.
		cookie.Secure = true
	}
	const secretLength = 26
	if sent, err := r.Cookie(cookie.Name); err == nil && len(sent.Value) == secretLength {
		browser.Secret = sent.Value
	}
	return browser, cookie
}

// redirect writes no body, which would repeat the address and its code.
func redirect(w http.ResponseWriter, target string) {
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Location", target)
	w.WriteHeader(http.StatusFound)
}

// fail gives the person a plain page, and the admin the details in the log.
func (c company) fail(w http.ResponseWriter, caller api.Caller, browser oidc.Browser, err error) {
	log := func(allowance *rate.Limiter, message string, details ...any) {
		if allowance.Allow() {
			c.Log.Warn(message, append([]any{"audit", true, "address", caller.Address, "reason", err.Error()}, details...)...)
		}
	}
	shown := page{retry: "Try again", loginURL: c.PublicURL + loginPath}
	refusal, isRefusal := errors.AsType[*oidc.Refusal](err)
	switch {
	case isRefusal:
		log(c.refusalLines, "company sign-in refused", "name", refusal.Name, "subject", refusal.Subject)
		shown.say(http.StatusForbidden, "You have no access here",
			"Your company knows you as "+refusal.Name+", but that account has not been given access to this dashboard. Ask your admin to add you.")
		shown.retry = "Use another account"
		shown.loginURL += "?again=true"
	case errors.Is(err, oidc.ErrOff):
		shown.say(http.StatusNotFound, "There is no company sign-in here", "Ask your admin for a sign-in link.")
		shown.retry = ""
	case errors.Is(err, oidc.ErrCancelled):
		log(c.staleLines, "company sign-in failed")
		shown.say(http.StatusForbidden, "You were not signed in", "The sign-in was cancelled, or your company did not allow it.")
	case errors.Is(err, oidc.ErrStale):
		log(c.staleLines, "company sign-in failed", "has_cookie", browser.Secret != "")
		shown.say(http.StatusBadRequest, "This sign-in is no longer open",
			"It was used already, took too long, or began in another browser. If this keeps happening, allow cookies for this address.")
	case errors.Is(err, oidc.ErrProvider):
		log(c.providerLines, "company sign-in failed", "redirect_address", browser.BaseURL+oidc.CallbackPath)
		shown.say(http.StatusBadGateway, "Company sign-in is not working",
			"Your company’s sign-in service could not be reached, or its answer could not be used. If this lasts, tell your admin: the log says why.")
	default:
		log(c.providerLines, "company sign-in failed")
		shown.say(http.StatusServiceUnavailable, "Your sign-in could not be saved", "Try again in a moment. If this lasts, tell your admin: the log says why.")
	}
	shown.write(w)
}
