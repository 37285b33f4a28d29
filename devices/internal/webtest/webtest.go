// Package webtest plays HTTP replies to a driver and records what it asked.
package webtest

import (
	"crypto/tls"
	"net/http"
	"slices"
	"sync"
	"testing"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
	"siterelay/devices/internal/web"
)

// Seen is a request that arrived.
type Seen struct {
	// Line is the method and the request URI.
	Line   string
	Host   string
	Header http.Header
	Body   string
}

// Peer is a scripted HTTP server on loopback.
type Peer struct {
	Addr string

	mu   sync.Mutex
	seen []Seen
}

// Serve runs handle until the test ends, inside TLS if there is a certificate.
func Serve(t testing.TB, certificate *tls.Certificate, handle web.Handler) *Peer {
	t.Helper()
	peer := &Peer{}
	server, err := web.Simulate(certificate, func(request *http.Request, body []byte) web.Reply {
		peer.mu.Lock()
		peer.seen = append(peer.seen, Seen{request.Method + " " + request.RequestURI, request.Host, request.Header, string(body)})
		peer.mu.Unlock()
		return handle(request, body)
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	peer.Addr = server.Addr()
	return peer
}

// Always gives every request the same reply.
func Always(t testing.TB, status int, body string) *Peer {
	t.Helper()
	return Serve(t, nil, func(*http.Request, []byte) web.Reply { return web.Reply{Status: status, Body: []byte(body)} })
}

// Seen lists the requests so far.
func (p *Peer) Seen() []Seen {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.seen)
}

// WantLines fails the test unless exactly these requests came.
func (p *Peer) WantLines(t testing.TB, want ...string) {
	t.Helper()
	var got []string
	for _, request := range p.Seen() {
		got = append(got, request.Line)
	}
	if !slices.Equal(got, want) {
		t.Errorf("requests %q, want %q", got, want)
	}
}

// Certificate is a self-signed one.
func Certificate(t testing.TB) *tls.Certificate {
	t.Helper()
	certificate, err := web.SelfSigned("device")
	if err != nil {
		t.Fatal(err)
	}
	return certificate
}

// CloudOptions point a cloud driver at a loopback address.
func CloudOptions(address string) map[string]string {
	return map[string]string{"api_url": "http://" + address, "api_key": "simulated-key"}
}

// CloudSuite runs the common suite on a cloud driver for a terminal that is online in the simulator at healthy.
func CloudSuite(t *testing.T, protocol func() devices.Protocol, terminal, healthy string) {
	drivertest.Suite{HTTP: true, Cloud: true, Healthy: healthy, Open: func(t *testing.T, address string) devices.Driver {
		return drivertest.Open(t, protocol(), terminal, CloudOptions(address))
	}}.Run(t)
}

// PlayCloud answers a cloud driver with each body in turn, and wants the reading that the body maps to.
func PlayCloud(t *testing.T, protocol devices.Protocol, terminal string, wants map[string]string) {
	for body, want := range wants {
		t.Run(want, func(t *testing.T) {
			t.Log(body)
			drivertest.WantProbe(t, drivertest.Open(t, protocol, terminal, CloudOptions(Always(t, http.StatusOK, body).Addr)), want)
		})
	}
}
