// Package alerts follows the log, and tells programs of every change and people of those that matter.
// Nothing here can hold up status: each receiver has only a cursor.
package alerts

import (
	"context"
	"log/slog"
	"net/http"
	"reflect"
	"sync"
	"time"

	"siterelay/devices"
	"siterelay/relay"
)

// Options says who is told.
type Options struct {
	Site string
	// DashboardURL, if set, is linked from messages to people.
	DashboardURL string
	Webhooks     []Webhook
	Channels     []Channel
	// HeartbeatURL, if set, is fetched every HeartbeatInterval while the relay is healthy.
	HeartbeatURL      string
	HeartbeatInterval time.Duration
}

// Webhook is a program that gets every change of state.
type Webhook struct {
	// Name keeps its cursor when URL changes. It may be empty.
	Name string
	URL  string
	// Secret signs each request. After "whsec_" it is base64; otherwise it is the key itself.
	Secret string
}

// Channel is a way to reach people.
type Channel struct {
	// Name is unique. What the channel has announced is remembered under it.
	Name string
	// Type is "slack", "ntfy" or "email".
	Type string
	// URL is smtp://, smtps:// or smtp+plain:// for e-mail.
	URL    string
	States []devices.State
	// Groups is empty for all devices.
	Groups []string
	// Hold is how long a change must last to be announced.
	Hold           time.Duration
	Token          string
	User, Password string
	From           string
	To             []string
}

// Alerter runs one goroutine for each receiver. Apply and Close are for one goroutine at a time.
type Alerter struct {
	relay   *relay.Relay
	logger  *slog.Logger
	client  *http.Client
	workers map[string]worker

	// mu guards failures, which is keyed like workers.
	mu       sync.Mutex
	failures map[string]failure
}

type worker struct {
	settings any
	stop     func()
}

// job is a worker that may have to be started. Prepare fixes its cursor before Apply returns.
type job struct {
	settings any
	prepare  func() (run func(context.Context))
}

// New returns an Alerter that tells nobody until Apply.
func New(r *relay.Relay, logger *slog.Logger) *Alerter {
	return &Alerter{relay: r, logger: logger, client: newClient(), workers: map[string]worker{}, failures: map[string]failure{}}
}

// Apply starts, restarts and stops receivers to match o. Unchanged ones are not disturbed, and none repeats itself.
func (a *Alerter) Apply(o Options) {
	jobs := a.jobs(o)
	var stopping sync.WaitGroup
	for key, w := range a.workers {
		if !reflect.DeepEqual(w.settings, jobs[key].settings) {
			stopping.Go(w.stop)
			delete(a.workers, key)
		}
	}
	stopping.Wait()
	for key, j := range jobs {
		if _, running := a.workers[key]; !running {
			ctx, cancel := context.WithCancel(context.Background())
			var done sync.WaitGroup
			run := j.prepare()
			done.Go(func() { run(ctx) })
			a.workers[key] = worker{j.settings, func() { cancel(); done.Wait() }}
		}
	}
}

func (a *Alerter) jobs(o Options) map[string]job {
	jobs := map[string]job{}
	for _, hook := range o.Webhooks {
		jobs[hook.key()] = job{[]any{o.Site, hook}, func() func(context.Context) { return a.newHookWorker(o.Site, hook).run }}
	}
	for _, channel := range o.Channels {
		jobs[channel.key()] = job{[]any{o.Site, o.DashboardURL, channel}, func() func(context.Context) { return a.newChannelWorker(o, channel).run }}
	}
	if o.HeartbeatURL != "" {
		beat := func(ctx context.Context) { a.beat(ctx, o.HeartbeatURL, o.HeartbeatInterval) }
		jobs["heartbeat"] = job{[]any{o.HeartbeatURL, o.HeartbeatInterval}, func() func(context.Context) { return beat }}
	}
	return jobs
}

// Close stops every receiver and saves its place. Call it before the relay closes.
func (a *Alerter) Close() {
	a.Apply(Options{})
	a.client.CloseIdleConnections()
}

func (a *Alerter) beat(ctx context.Context, url string, interval time.Duration) {
	const key = "heartbeat"
	defer a.forget(key)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		if a.relay.Health() == nil {
			if err := request(ctx, a.client, http.MethodGet, url, nil, nil); ctx.Err() == nil {
				a.record(key, "the heartbeat URL", err)
			}
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
