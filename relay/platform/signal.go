package platform

import (
	"context"
	"os"
	"os/signal"
)

// StopContext returns a context that ends when a person or the service manager asks the process to stop.
func StopContext(parent context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(parent, os.Interrupt, stopSignal)
}

// NotifyReload delivers the requests to reload the config (SIGHUP), until stop is called.
// Requests that come while one is waiting are merged with it.
func NotifyReload() (requests <-chan os.Signal, stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, reloadSignal)
	return signals, func() { signal.Stop(signals) }
}

// IgnoreBrokenPipe keeps the process running when the reader of its output goes away.
func IgnoreBrokenPipe() { signal.Ignore(brokenPipeSignal) }
