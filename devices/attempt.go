package devices

import (
	"context"
	"runtime/debug"
	"time"
)

const (
	// stuckAfter is how long a driver may overstay its deadline before it counts as stuck.
	stuckAfter = 2 * time.Second
	// A probe looks at the clock every freezeCheckEvery. A gap of minFreeze shows that this process was not running.
	freezeCheckEvery = 200 * time.Millisecond
	minFreeze        = 700 * time.Millisecond
)

// Elapsed is time.Since, but also counts time for which the machine was suspended. A step of the clock may lengthen it.
func Elapsed(since time.Time) time.Duration {
	return max(time.Since(since), time.Since(since.Round(0)))
}

// attempt runs one probe, and returns in time even if the driver does not. A stuck driver costs one goroutine, never more.
//
// frozen means that this process stopped running during the probe. The reading is then not to be trusted: it may be a
// time-out that was no fault of the device's, or an answer from before the freeze.
func (w *worker) attempt(ctx context.Context) (reading Reading, frozen bool) {
	if w.stuckProbe != nil && len(w.stuckProbe) == 0 {
		return GatewayError("its driver is stuck"), false
	}
	w.stuckProbe = nil

	lastAwake := time.Now()
	giveUpAt := lastAwake.Add(w.Timeout + stuckAfter)
	ctx, cancel := context.WithTimeout(ctx, w.Timeout)
	defer cancel()
	result := make(chan Reading, 1)
	go func() { result <- w.callDriver(ctx) }()

	ticker := time.NewTicker(freezeCheckEvery)
	defer ticker.Stop()
	ctxDone := ctx.Done()
	for time.Now().Before(giveUpAt) {
		select {
		case reading = <-result:
			return reading, frozen || Elapsed(lastAwake) > minFreeze
		case <-ctxDone:
			ctxDone = nil
			giveUpAt = time.Now().Add(stuckAfter)
		case <-ticker.C:
		}
		if Elapsed(lastAwake) > minFreeze {
			frozen = true
			giveUpAt = time.Now().Add(w.Timeout + stuckAfter)
		}
		lastAwake = time.Now()
	}
	w.stuckProbe = result
	return GatewayError("its driver is stuck"), false
}

// callDriver turns a driver's panic into a reading.
func (w *worker) callDriver(ctx context.Context) (reading Reading) {
	defer func() {
		if cause := recover(); cause != nil {
			w.logPanic(cause)
			reading = GatewayError("its driver failed")
		}
	}()
	return w.Driver.Probe(ctx)
}

// logPanic logs a device's first panic only: it would come again at every poll, onto an SD card.
func (w *worker) logPanic(cause any) {
	if !w.panicked.Swap(true) {
		w.poller.options.Log.Error("driver panicked", "device", w.ID, "cause", cause, "stack", string(debug.Stack()))
	}
}
