package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
)

// QueryOptions are the options that OpenQuery reads.
func QueryOptions() []devices.Option {
	return []devices.Option{{Name: "tls", Help: "true for HTTPS, on port 443 by default", Default: "false"}, FingerprintOption()}
}

// OpenQuery returns a driver that sends request to the target's web server and gives a 200 reply's body to judge.
func OpenQuery(target devices.Target, request Request, judge func(context.Context, []byte) devices.Reading) (devices.Driver, error) {
	secure, err := strconv.ParseBool(strings.ToLower(cmp.Or(target.Options["tls"], "false")))
	if err != nil {
		return nil, errors.New("option tls must be true or false")
	}
	fingerprint, err := ParseFingerprint(target.Options["fingerprint"])
	if err != nil {
		return nil, err
	}
	if fingerprint != "" && !secure {
		return nil, errors.New("option fingerprint needs tls=true")
	}
	port, trust := 80, &Trust{Pin: fingerprint}
	request.URL.Scheme = "http"
	if secure {
		port, request.URL.Scheme, request.TLS = 443, "https", trust.Config()
	}
	// The Host header then names even a default port, which some Epsons need.
	if request.URL.Host, err = probe.HostPort(target.Address, port); err != nil {
		return nil, err
	}
	return query{request, trust, judge}, nil
}

type query struct {
	request Request
	trust   *Trust
	judge   func(context.Context, []byte) devices.Reading
}

func (q query) Probe(ctx context.Context) devices.Reading { return q.trust.Record(q.ask(ctx)) }

func (q query) ask(ctx context.Context) devices.Reading {
	reply, failure := Fetch(ctx, q.request)
	if failure != nil {
		return failure.Reading(ctx)
	}
	if reply.Status != http.StatusOK {
		return reply.Unexpected()
	}
	return q.judge(ctx, reply.Body)
}
