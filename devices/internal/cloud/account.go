// Package cloud asks a payment vendor's API about its terminals. The devices on one account share its
// requests and its pauses. A failure of the cloud says nothing about a device, so it is always unknown.
//
// account.go makes the requests. On top of it, single.go is the driver for an API with one request for each terminal,
// and list.go the one for an API with a paged list.
package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/web"
	"siterelay/relay/retry"
)

// maxPause keeps one mistaken Retry-After from stopping the polling for good.
const maxPause = 24 * time.Hour

var (
	keyPattern = regexp.MustCompile(`^[!-~]+$`)
	idPattern  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9:._-]{0,127}$`)
)

// ValidID reports whether id has the form of a vendor's id, and so is safe in a path.
func ValidID(id string) bool { return idPattern.MatchString(id) }

// Vendor holds the accounts that the drivers of one Protocol value use.
type Vendor struct {
	// URL is the API's scheme and host.
	URL string
	// Header goes with every request.
	Header http.Header

	mu       sync.Mutex
	accounts map[credentials]*Account
}

type credentials struct {
	api url.URL
	key string
}

// Options are the options that Account reads.
func (v *Vendor) Options(keyHelp string) []devices.Option {
	return []devices.Option{
		{Name: "api_key", Help: keyHelp, Required: true, Secret: true},
		{Name: "api_url", Help: "the API's scheme and host", Default: v.URL},
	}
}

// Account returns the same account for the same key at the same API.
func (v *Vendor) Account(options map[string]string) (*Account, error) {
	api, err := parseAPI(cmp.Or(options["api_url"], v.URL))
	if err != nil {
		return nil, err
	}
	key := strings.TrimSpace(options["api_key"])
	if len(key) > 4096 || !keyPattern.MatchString(key) {
		return nil, errors.New("option api_key must be the key alone: no spaces, and 4096 ASCII characters at most")
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	id := credentials{api, key}
	if v.accounts[id] == nil {
		header := http.Header{"Authorization": {"Bearer " + key}, "Accept": {"application/json"}}
		maps.Copy(header, v.Header)
		if v.accounts == nil {
			v.accounts = map[credentials]*Account{}
		}
		v.accounts[id] = &Account{api: api, header: header, listLock: make(chan struct{}, 1), passes: map[string]*pass{}}
	}
	return v.accounts[id], nil
}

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

// Account is one key at one API.
type Account struct {
	api    url.URL
	header http.Header

	mu          sync.Mutex
	pausedUntil time.Time

	// listLock is a lock that a probe can give up waiting for. It guards passes, which has the latest pass for each query.
	listLock chan struct{}
	passes   map[string]*pass
}

// get gives a 200 reply's body, or else the reading for the failure.
func (a *Account) get(ctx context.Context, path string, query url.Values) ([]byte, *devices.Reading) {
	if a.paused() {
		devices.Tracef(ctx, "nothing sent: the cloud asked for a pause")
		return nil, new(outage(pauseDetail))
	}
	endpoint := a.api
	endpoint.Path = path
	endpoint.RawQuery = query.Encode()
	reply, failure := web.Fetch(ctx, web.Request{URL: endpoint, Header: a.header, Internet: true})
	switch {
	case failure != nil:
		return nil, new(noReply(ctx, failure))
	case reply.Status == http.StatusOK:
		return reply.Body, nil
	case reply.Status == http.StatusTooManyRequests, reply.Status == http.StatusRequestTimeout, reply.Status >= 500:
		a.pause(retry.After(reply.Header))
		if a.paused() || reply.Status == http.StatusTooManyRequests {
			return nil, new(outage(pauseDetail))
		}
		return nil, new(outage(outageDetail))
	case reply.Status == http.StatusNotFound && json.Valid(reply.Body):
		return nil, new(notListed())
	}
	return nil, new(reply.Unexpected())
}

func (a *Account) paused() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return time.Now().Before(a.pausedUntil)
}

func (a *Account) pause(length time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if until := time.Now().Add(min(length, maxPause)); until.After(a.pausedUntil) {
		a.pausedUntil = until
	}
}

// paced spares a failing cloud the poller's quick retries.
type paced struct{}

func (paced) RetryAfter() time.Duration { return failureTTL }
