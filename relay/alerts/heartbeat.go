package alerts

import (
	"context"
	"net/http"
	"time"

	"siterelay/relay/alerts/internal/web"
)

const heartbeatKey = "heartbeat"

// heartbeatWorker fetches a URL while the relay is healthy, so that an outside service notices when the gateway is not.
type heartbeatWorker struct {
	shared
	url      string
	interval time.Duration
}

func (w heartbeatWorker) run(ctx context.Context) {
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

func (w heartbeatWorker) fetch(ctx context.Context) {
	err := web.Request(ctx, w.client, http.MethodGet, w.url, nil, nil)
	if ctx.Err() == nil {
		w.failures.record(heartbeatKey, "the heartbeat URL", err)
	}
}
