package devices

import (
	"context"
	"runtime/debug"
	"time"
)

const (
	// grace is how long a driver may overstay its deadline before it counts as stuck.
	grace = 2 * time.Second
	// A probe looks at the clock every pulse. A gap of leastFreeze shows that this process was not running.
	pulse       = 200 * time.Millisecond
	leastFreeze = 700 * time.Millisecond
)

// Elapsed is time.Since, but also counts time for which the machine was suspended. A step of the clock may lengthen it.
func Elapsed(since time.Time) time.Duration {
	return max(time.Since(since), time.Since(since.Round(0)))
}

// attempt runs one probe, and returns in time even if the driver does not. A stuck driver costs one goroutine, never more.
// A probe that was frozen timed out through no fault of the device's, or has an answer from before the freeze.
func (w *worker) attempt(ctx context.Context) (reading Reading, frozen bool) {
	if w.stuck != nil {
		if len(w.stuck) == 0 {
			return ownFailure("its driver is stuck"), false
		}
		w.stuck = nil
	}
	awake, giveUp := time.Now(), time.Now().Add(w.Timeout+grace)
	ctx, cancel := context.WithTimeout(ctx, w.Timeout)
	defer cancel()
	result := make(chan Reading, 1)
	go func() { result <- w.callDriver(ctx) }()
	ticker := time.NewTicker(pulse)
	defer ticker.Stop()
	for ended := ctx.Done(); time.Now().Before(giveUp); awake = time.Now() {
		select {
		case reading = <-result:
			return reading, frozen || Elapsed(awake) > leastFreeze
		case <-ended:
			ended, giveUp = nil, time.Now().Add(grace)
		case <-ticker.C:
		}
		if Elapsed(awake) > leastFreeze {
			frozen, giveUp = true, time.Now().Add(w.Timeout+grace)
		}
	}
	w.stuck = result
	return ownFailure("its driver is stuck"), false
}

func (w *worker) callDriver(ctx context.Context) (reading Reading) {
	defer func() {
		if cause := recover(); cause != nil {
			w.logPanic(cause)
			reading = ownFailure("its driver failed")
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

func ownFailure(cause string) Reading {
	return Reading{State: Unknown, Reasons: []string{ReasonGatewayError}, Detail: "Cannot ask the device: " + cause + "."}
}
