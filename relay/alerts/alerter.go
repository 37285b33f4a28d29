// Package alerts follows the log, and tells programs of every change and people of those that matter.
// Nothing here can hold up status, since each receiver has only a cursor and a bounded outbox.
//
// An Alerter (alerter.go) runs one worker for each receiver. There are these kinds:
//
//   - A webhook gets each change of state, in order (webhook*.go).
//   - A channel tells people of lasting trouble (channel.go).
//   - The heartbeat URL is fetched while the relay is healthy (heartbeat.go).
//
// In a channel, news goes this way:
//
//  1. A watcher shows a policy the devices, the verdicts on trade or the gateway's own notices (*_watcher.go).
//  2. The policy decides what to announce and when, with no I/O (policy*.go, announcement.go).
//  3. The announcer puts that in the outbox, as lines of a digest or as steps of an incident (announcer.go, incidents.go).
//     The check before opening (check*.go) and the weekly summary (summary*.go) add messages of their own.
//  4. internal/outbox keeps it for each recipient until it arrives. It has it worded (content.go, digest.go, *_message.go)
//     just before package senders makes an attempt.
package alerts

import (
	"context"
	"log/slog"
	"net/http"
	"reflect"
	"sync"
	"time"

	"siterelay/relay"
	"siterelay/relay/alerts/internal/receiver"
	"siterelay/relay/alerts/internal/web"
	"siterelay/relay/delivery"
)

// Alerter runs one goroutine for each receiver. Apply, Retry and Close are for one goroutine at a time.
type Alerter struct {
	shared
	// running is keyed by the receiver's key.
	running map[string]runningWorker
}

// shared is what every worker uses.
type shared struct {
	relay   *relay.Relay
	sources Sources
	// newClient takes the certificates to trust beside the system's.
	newClient func(ca string) *http.Client
	logger    *slog.Logger
	board     *receiver.Board
	throttle  *throttle
	changes   *changeCache
	// startedAt is when the program started, which a reload does not change.
	startedAt time.Time
}

// worker serves one receiver until its context ends.
type worker interface{ run(context.Context) }

// workerSpec describes a worker that should be running.
type workerSpec struct {
	// settings is all that the worker is made from. When it changes, the worker is restarted.
	settings []any
	create   func() worker
}

type runningWorker struct {
	worker   worker
	settings []any
	// stop returns once the worker has saved its checkpoint.
	stop func()
}

// New returns an Alerter that has no receivers until Apply.
func New(r *relay.Relay, logger *slog.Logger, sources Sources) *Alerter {
	return &Alerter{
		shared: shared{
			relay:     r,
			sources:   sources,
			newClient: web.NewClient,
			logger:    logger,
			board:     receiver.NewBoard(r, logger, sources.Hub),
			throttle:  newThrottle(),
			changes:   &changeCache{},
			startedAt: time.Now(),
		},
		running: map[string]runningWorker{},
	}
}

// Apply starts, restarts and stops workers to match options. It leaves unchanged ones alone, and none repeats a message.
// A new receiver is told of every event after Apply returns.
func (a *Alerter) Apply(options Options) {
	a.throttle.channels.Store(int64(len(options.Channels)))
	specs := a.specs(options)
	var stopping sync.WaitGroup
	for key, w := range a.running {
		if !reflect.DeepEqual(w.settings, specs[key].settings) {
			stopping.Go(w.stop)
			delete(a.running, key)
		}
	}
	stopping.Wait()
	for key, spec := range specs {
		if _, running := a.running[key]; !running {
			a.running[key] = start(spec)
		}
	}
}

// Retry sends at once what waits for a channel, after a test has shown that it works.
func (a *Alerter) Retry(channel Channel) {
	if w, running := a.running[channel.key("alert")].worker.(*channelWorker); running {
		w.outbox.Retry()
	}
}

// Health lists how each receiver is doing. It is safe for concurrent use.
func (a *Alerter) Health() []delivery.Health {
	var list []delivery.Health
	for _, status := range a.board.Statuses() {
		list = append(list, status.Health())
	}
	return list
}

// Close stops every worker. Call it before the relay closes, so that they can save their checkpoints.
func (a *Alerter) Close() { a.Apply(Options{}) }

func (a *Alerter) specs(o Options) map[string]workerSpec {
	specs := map[string]workerSpec{}
	for i, id := range o.webhookIDs() {
		hook := o.Webhooks[i]
		specs[hook.key()] = workerSpec{
			settings: []any{o.Site, hook, id},
			create:   func() worker { return newWebhookWorker(a.shared, o.Site, hook, id) },
		}
	}
	for _, channel := range o.Channels {
		channel.ownSite = o.Site
		specs[channel.key("alert")] = workerSpec{
			settings: []any{channel, o.CheckBefore},
			create:   func() worker { return newChannelWorker(a.shared, o, channel) },
		}
	}
	if o.HeartbeatURL != "" {
		specs[heartbeatKey] = workerSpec{
			settings: []any{o.HeartbeatURL, o.HeartbeatInterval, o.HeartbeatNoQuotes},
			create:   func() worker { return newHeartbeatWorker(a.shared, o) },
		}
	}
	return specs
}

func start(spec workerSpec) runningWorker {
	w := spec.create()
	ctx, cancel := context.WithCancel(context.Background())
	var done sync.WaitGroup
	done.Go(func() { w.run(ctx) })
	return runningWorker{worker: w, settings: spec.settings, stop: func() {
		cancel()
		done.Wait()
	}}
}
