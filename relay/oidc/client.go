package oidc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"siterelay/relay/internal/trust"
)

const (
	requestTimeout = 8 * time.Second
	maxReplyBytes  = 1 << 20
)

// CheckAddress says why a provider's address cannot be trusted with a secret.
func CheckAddress(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.User != nil || (u.Scheme != "https" && u.Scheme != "http") {
		return errors.New(`must be an address such as "https://login.example"`)
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	if u.Scheme == "http" && !ip.IsLoopback() && !strings.EqualFold(u.Hostname(), "localhost") {
		return errors.New("must start with https://, since http:// is only for a provider on this machine's loopback")
	}
	return nil
}

// newClient follows no redirect, which could lead a secret elsewhere or off TLS.
func newClient(ca string) *http.Client {
	return &http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: boundedTransport{&http.Transport{
			TLSClientConfig:        trust.Config(ca),
			Proxy:                  http.ProxyFromEnvironment,
			IdleConnTimeout:        30 * time.Second,
			MaxResponseHeaderBytes: 64 << 10,
		}},
	}
}

// boundedTransport limits each reply, since go-oidc reads them whole.
type boundedTransport struct{ *http.Transport }

func (t boundedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	reply, err := t.Transport.RoundTrip(r)
	if err != nil {
		return nil, trust.Explain(err)
	}
	body := reply.Body
	defer body.Close()
	// go-oidc would put the body in its error, and a provider may repeat a token there.
	if r.Method == http.MethodGet && reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the answer was %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	content, err := io.ReadAll(io.LimitReader(body, maxReplyBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxReplyBytes {
		return nil, errors.New("the answer is larger than 1 MiB")
	}
	reply.Body = io.NopCloser(bytes.NewReader(content))
	return reply, nil
}
