package main

import (
	"cmp"
	"context"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
)

// notify does nothing outside systemd.
func (g *gateway) notify(state string) {
	if _, err := daemon.SdNotify(false, state); err != nil {
		g.log.Debug("could not notify systemd", "error", err)
	}
}

// tellSystemd says when the gateway is ready and stopping, and feeds the watchdog while the writer and the poller move.
func (g *gateway) tellSystemd(ctx context.Context) {
	g.notify(daemon.SdNotifyReady)
	defer g.notify(daemon.SdNotifyStopping)
	var ticks <-chan time.Time
	if interval, _ := daemon.SdWatchdogEnabled(false); interval > 0 { // a malformed setting is no watchdog
		ticks = time.Tick(max(interval/4, time.Millisecond))
	}
	for {
		select {
		case <-ticks:
			if err := cmp.Or(g.relay.Progress(), g.poller.Progress()); err != nil {
				g.log.Error("not feeding the watchdog", "error", err)
			} else {
				g.notify(daemon.SdNotifyWatchdog)
			}
		case <-ctx.Done():
			return
		}
	}
}
