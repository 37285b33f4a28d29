package alerts

import (
	"context"
	"net/http"
	"time"

	"siterelay/relay/alerts/internal/attempt"
	"siterelay/relay/alerts/internal/receiver"
	"siterelay/relay/alerts/internal/web"
	"siterelay/relay/delivery"
)

const heartbeatKey = "heartbeat"

// heartbeatWorker fetches a URL while the relay is healthy, so that an outside service notices when the gateway is not.
type heartbeatWorker struct {
	shared
	url      string
	interval time.Duration
	noQuotes bool
	client   *http.Client
	status   receiver.Status
}

func newHeartbeatWorker(s shared, o Options) worker {
	w := &heartbeatWorker{shared: s, url: o.HeartbeatURL, interval: o.HeartbeatInterval, noQuotes: o.HeartbeatNoQuotes, client: s.newClient("")}
	w.status.Role = delivery.Heartbeat
	w.board.Set(w.status)
	return w
}

func (w *heartbeatWorker) run(ctx context.Context) {
	defer w.board.Remove(w.status.ID)
	defer w.client.CloseIdleConnections()
	ticker := time.NewTicker(w.interval)
	defer ticker.Stop()
	for {
		if w.relay.Health() == nil {
			w.fetch(ctx)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// fetch ends at once with ctx, since a repeat does no harm.
func (w *heartbeatWorker) fetch(ctx context.Context) {
	failure := attempt.Run(ctx, 0, func(attemptCtx context.Context) error {
		attemptCtx, cancel := context.WithCancel(attemptCtx)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		return quotedUnless(w.noQuotes, web.Request(attemptCtx, w.client, http.MethodGet, w.url, nil, nil))
	})
	if ctx.Err() == nil {
		w.status.Record(failure, 0)
		w.board.Set(w.status)
	}
}
