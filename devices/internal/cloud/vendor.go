package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/relay/lazy"
)

const maxSecret = 4096

var (
	keyPattern = lazy.Regexp(`^[!-~]+$`)
	idPattern  = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9:._-]{0,127}$`)
)

// ValidID reports whether id has the form of a vendor's id, and so is safe in a path.
func ValidID(id string) bool { return idPattern.MatchString(id) }

// Vendor holds the accounts that the drivers of one Protocol value use.
type Vendor struct {
	// URL is the API's scheme and host.
	URL string
	// Header goes with every request.
	Header http.Header
	// OAuth, if set, lets a refresh token stand in for an API key.
	OAuth *OAuth

	mu       sync.Mutex
	accounts map[credentials]*Account
}

type credentials struct {
	api   url.URL
	key   string
	grant Grant
}

// Options are the options that Account reads.
func (v *Vendor) Options(keyHelp string) (options []devices.Option) {
	if v.OAuth != nil {
		options = v.OAuth.options()
	}
	return append(options,
		devices.Option{Name: "api_key", Help: keyHelp, Required: v.OAuth == nil, Secret: true},
		devices.Option{Name: "api_url", Help: "the API's scheme and host", Default: v.URL},
	)
}

// Account returns the same account for the same key or grant at the same API.
func (v *Vendor) Account(target devices.Target) (*Account, error) {
	id, err := v.parseCredentials(target.Options)
	if err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.accounts == nil {
		v.accounts = map[credentials]*Account{}
	}
	if v.accounts[id] == nil {
		v.accounts[id] = v.newAccount(id, target.DataDir)
	}
	return v.accounts[id], nil
}

func (v *Vendor) newAccount(id credentials, dataDir string) *Account {
	a := &Account{
		api:      id.api,
		header:   withHeader(v.Header, "Accept", "application/json"),
		key:      id.key,
		listLock: make(chan struct{}, 1),
		passes:   map[string]*pass{},
	}
	if id.key != "" {
		return a
	}
	a.renewer = &renewer{account: a, oauth: v.OAuth, grant: id.grant, turn: make(chan struct{}, 1), latest: tokens{Refresh: id.grant.RefreshToken}}
	if dataDir != "" && v.OAuth.Rotates(id.grant) {
		a.renewer.file = newTokenFile(dataDir, id.api, id.grant)
	}
	return a
}

func (v *Vendor) parseCredentials(options map[string]string) (credentials, error) {
	api, err := parseAPI(cmp.Or(options["api_url"], v.URL))
	if err != nil {
		return credentials{}, err
	}
	value := func(name string) string { return strings.TrimSpace(options[name]) }
	for _, name := range []string{"api_key", "refresh_token", "client_id", "client_secret"} {
		isNeeded := options[name] != "" || name == "api_key" && v.OAuth == nil
		if isNeeded && !validSecret(value(name)) {
			return credentials{}, fmt.Errorf("option %s must be the key alone: no spaces, and %d ASCII characters at most", name, maxSecret)
		}
	}
	id := credentials{api, value("api_key"), Grant{value("client_id"), value("client_secret"), value("refresh_token")}}
	return id, checkGrant(id.key, id.grant)
}

func validSecret(text string) bool { return len(text) <= maxSecret && keyPattern.MatchString(text) }

func parseAPI(typed string) (url.URL, error) {
	api, err := url.Parse(strings.TrimSuffix(strings.TrimSpace(typed), "/"))
	if err != nil || !isSchemeAndHost(*api) {
		return url.URL{}, errors.New("option api_url must be a scheme and a host, as in https://HOST")
	}
	if _, err := probe.HostPort(api.Host, 443); err != nil {
		return url.URL{}, fmt.Errorf("option api_url: %w", err)
	}
	ip, _ := netip.ParseAddr(api.Hostname())
	if api.Scheme == "http" && !ip.IsLoopback() && api.Hostname() != "localhost" {
		return url.URL{}, errors.New("option api_url must be https, except on loopback: the key would travel in the clear")
	}
	return *api, nil
}

func isSchemeAndHost(api url.URL) bool {
	isWeb := api.Scheme == "https" || api.Scheme == "http"
	return isWeb && api == url.URL{Scheme: api.Scheme, Host: api.Host}
}
