package main

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
)

// tellSystemd feeds the gateway's watchdog while the writer and the poller move.
func (g *gateway) tellSystemd(ctx context.Context) {
	tellSystemd(ctx, g.log, func() error { return cmp.Or(g.relay.Progress(), g.poller.Progress()) })
}

// tellSystemd says when the process is ready and stopping, and feeds the watchdog while progress gives nil.
// It does nothing outside systemd.
func tellSystemd(ctx context.Context, log *slog.Logger, progress func() error) {
	notify := func(state string) {
		if _, err := daemon.SdNotify(false, state); err != nil {
			log.Debug("could not notify systemd", "error", err)
		}
	}
	notify(daemon.SdNotifyReady)
	defer notify(daemon.SdNotifyStopping)
	var ticks <-chan time.Time
	if interval, _ := daemon.SdWatchdogEnabled(false); interval > 0 { // a malformed setting is no watchdog
		ticks = time.Tick(max(interval/4, time.Millisecond))
	}
	for {
		select {
		case <-ticks:
			if err := progress(); err == nil {
				notify(daemon.SdNotifyWatchdog)
			} else if ctx.Err() == nil {
				log.Error("not feeding the watchdog", "error", err)
			}
		case <-ctx.Done():
			return
		}
	}
}
