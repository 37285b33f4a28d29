package process

import (
	"context"
	"log/slog"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
)

// NotifySystemd says that the process is ready, feeds the watchdog while progress gives nil, and says that the process
// is stopping when ctx ends. Outside systemd it only waits.
func NotifySystemd(ctx context.Context, log *slog.Logger, progress func() error) {
	notify := func(state string) {
		if _, err := daemon.SdNotify(false, state); err != nil {
			log.Debug("could not notify systemd", "error", err)
		}
	}
	notify(daemon.SdNotifyReady)
	defer notify(daemon.SdNotifyStopping)

	var ticks <-chan time.Time
	timeout, _ := daemon.SdWatchdogEnabled(false) // A malformed setting means no watchdog.
	if timeout > 0 {
		ticks = time.Tick(max(timeout/4, time.Millisecond))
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
