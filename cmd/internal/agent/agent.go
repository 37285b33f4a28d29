// Package agent polls the devices on a till and reports them to a gateway.
package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/rtc/client"
)

// Device is a polled device, and what the gateway is told about it.
type Device struct {
	devices.Polled
	Name, Group string
	Kind        devices.Kind
}

// Gateway is the part of client.Gateway that an agent needs.
type Gateway interface {
	Do(ctx context.Context, method, path string, body, reply any) error
}

// Options are all required, except Token.
type Options struct {
	Gateway Gateway
	// Token is only kept out of errors, since whatever answers in the gateway's place may repeat it.
	Token string
	// Heartbeat is the time between repeats of unchanged readings.
	Heartbeat time.Duration
	Log       *slog.Logger
}

const (
	// missedHeartbeats is how many the gateway waits for before it calls the devices silent.
	missedHeartbeats = 3
	requestTimeout   = 10 * time.Second
	firstRetry       = 250 * time.Millisecond
)

// Agent joins a poller to a gateway. Probes never wait for the gateway.
type Agent struct {
	Options
	poller *devices.Poller
	outbox *outbox

	// These belong to Run.
	accepted bool   // the gateway has taken a request
	trouble  string // the last failure logged
}

// New returns an agent with no devices.
func New(options Options) *Agent {
	box := newOutbox(options.Heartbeat*missedHeartbeats+options.Heartbeat/2, options.Log)
	return &Agent{Options: options, outbox: box, poller: devices.NewPoller(devices.PollerOptions{Sink: box.add, Log: options.Log})}
}

// Set replaces the list of devices, before or during Run.
func (a *Agent) Set(list []Device) {
	polled := make([]devices.Polled, len(list))
	for i, d := range list {
		polled[i] = d.Polled
	}
	a.outbox.set(list)
	a.poller.Set(polled)
}

// Progress is for a watchdog. A gateway that is away is no reason to restart the agent.
func (a *Agent) Progress() error { return a.poller.Progress() }

// Run reports until ctx ends. It gives up only on a mistake in the set-up: a refusal before any success.
func (a *Agent) Run(ctx context.Context) error {
	var polling sync.WaitGroup
	defer polling.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	polling.Go(func() { a.poller.Run(ctx) })
	polling.Go(func() { a.watchForFreezes(ctx) })
	heartbeat := time.NewTicker(a.Heartbeat)
	defer heartbeat.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-a.outbox.filled:
		case <-heartbeat.C:
			// Vouching for old readings would hide a stuck poller; silence shows it.
			if a.Progress() == nil {
				a.outbox.beat()
			}
		}
		if err := a.flush(ctx); err != nil {
			return err
		}
	}
}

// watchForFreezes runs apart from the reports, which may wait long for the gateway.
func (a *Agent) watchForFreezes(ctx context.Context) {
	ticker := time.NewTicker(a.Heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			a.outbox.pulse()
		case <-a.outbox.thawed:
			a.poller.CheckAll()
		}
	}
}

func (a *Agent) flush(ctx context.Context) error {
	for wait := firstRetry; ctx.Err() == nil; {
		batch := a.outbox.next()
		if len(batch) == 0 {
			break
		}
		err := a.send(ctx, batch)
		if err == nil || ctx.Err() != nil {
			continue
		}
		refusal, refused := errors.AsType[*client.HTTPError](err)
		if !a.accepted && (refused && !refusal.Temporary() || untrusted(err)) {
			return fmt.Errorf("report to the gateway: %w", err)
		}
		a.logTrouble(err, refused)
		wait = min(wait*2, a.Heartbeat)
		pause := wait/2 + rand.N(wait/2+1)
		if refused {
			pause = max(pause, min(refusal.RetryAfter, time.Minute))
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return nil
}

func untrusted(err error) bool {
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	return unverified || errors.Is(err, client.ErrWrongCertificate)
}

// logTrouble logs an outage once, and again only when its kind changes. Network errors differ by port number every time.
func (a *Agent) logTrouble(err error, refused bool) {
	kind := "network"
	if refused {
		kind = err.Error()
	} else if untrusted(err) {
		kind = "certificate"
	}
	if kind != a.trouble {
		a.Log.Warn("cannot report; retrying", "error", a.hide(err.Error()))
	}
	a.trouble = kind
}

func (a *Agent) send(ctx context.Context, batch []report) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var reply struct{ Results []result }
	// In an array, even a lone report that is rejected gets its result, not HTTP 422.
	err := a.Gateway.Do(ctx, http.MethodPost, "/v1/reports", batch, &reply)
	if refusal, refused := errors.AsType[*client.HTTPError](err); refused {
		refusal.Message = a.hide(refusal.Message)
	}
	if err != nil {
		return err
	}
	for i, r := range reply.Results {
		reply.Results[i].Error = a.hide(r.Error)
	}
	if len(reply.Results) != len(batch) {
		return errors.New("the reply is not a gateway's")
	}
	if !a.accepted || a.trouble != "" {
		a.Log.Info("reporting to the gateway")
	}
	a.accepted, a.trouble = true, ""
	a.outbox.settle(batch, reply.Results)
	return nil
}

func (a *Agent) hide(text string) string {
	if token := strings.TrimSpace(a.Token); token != "" {
		text = strings.ReplaceAll(text, token, "(hidden)")
	}
	return relay.MaskCards(text)
}
