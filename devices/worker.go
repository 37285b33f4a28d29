package devices

import (
	"context"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// quickRetry is long enough for a printer to finish the receipt that made it refuse us.
	quickRetry = 2 * time.Second
	// leastGap spares a device an operator who keeps pressing "check now".
	leastGap = time.Second
	// slowAfter is when a probe is taken to be waiting, not working, and gives up its slot.
	slowAfter = 250 * time.Millisecond
	// grace is how long a driver may overstay its deadline before it counts as stuck.
	grace   = 2 * time.Second
	overdue = 30 * time.Second
)

// worker is the loop of one device.
type worker struct {
	Polled
	poller *Poller
	wake   chan struct{}
	after  <-chan struct{} // the loop that this one replaces, which may still hold the device's port
	done   chan struct{}
	cancel context.CancelFunc // under poller.mu; nil until started
	// due is when, since poller.created, the loop next shows life. It is 0 while queued behind other loops.
	due atomic.Int64

	delivering sync.Mutex
	panicked   atomic.Bool
	damper     damper
	stuck      <-chan Reading // a probe that ignored its deadline and has not returned
}

func newWorker(p *Poller, device Polled, previous *worker) *worker {
	w := &worker{Polled: device, poller: p, wake: make(chan struct{}, 1), done: make(chan struct{})}
	w.damper.threshold = device.Failures
	if previous != nil && previous.cancel != nil {
		w.after = previous.done
	}
	return w
}

func (w *worker) sameAs(device Polled) bool {
	return w.Fingerprint != "" && w.Fingerprint == device.Fingerprint &&
		w.Interval == device.Interval && w.Timeout == device.Timeout && w.Failures == device.Failures
}

func (w *worker) retire() {
	w.delivering.Lock()
	defer w.delivering.Unlock()
	if w.cancel != nil {
		w.cancel()
	}
}

func (w *worker) run(ctx context.Context) {
	defer close(w.done)
	if w.after != nil {
		<-w.after
	}
	for {
		reading := w.probeInTurn(ctx)
		pause := w.Interval
		if w.damper.passes(reading) {
			w.deliver(ctx, reading)
		} else {
			pause = w.atLeast(quickRetry)
		}
		if !w.rest(ctx, pause+rand.N(pause/10+1)) {
			return
		}
	}
}

// atLeast lengthens a short pause to what the driver asks for, within the interval.
func (w *worker) atLeast(pause time.Duration) time.Duration {
	if paced, ok := w.Driver.(Paced); ok && w.stuck == nil {
		pause = max(pause, paced.RetryAfter())
	}
	return min(pause, w.Interval)
}

func (w *worker) rest(ctx context.Context, pause time.Duration) bool {
	w.expectLifeIn(pause)
	start := time.Now()
	timer := time.NewTimer(pause)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return false
		case <-w.wake:
			timer.Reset(w.atLeast(leastGap) - time.Since(start))
		case <-timer.C:
			return true
		}
	}
}

func (w *worker) expectLifeIn(d time.Duration) { w.due.Store(int64(time.Since(w.poller.created) + d)) }

func (w *worker) deliver(ctx context.Context, reading Reading) {
	w.delivering.Lock()
	defer w.delivering.Unlock()
	if ctx.Err() != nil {
		return
	}
	if seen := w.poller.options.Seen; seen != nil && showsLife(reading) {
		seen(w.ID)
	}
	w.poller.options.Sink(w.ID, reading)
}

func (w *worker) probeInTurn(ctx context.Context) Reading {
	slots := w.poller.answering
	if w.damper.failing() {
		slots = w.poller.failing
	}
	w.due.Store(0)
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return Reading{}
	}
	w.expectLifeIn(w.Timeout + grace)
	if slots == w.poller.answering {
		done, moved := make(chan struct{}), make(chan chan struct{})
		go func() { moved <- w.poller.stepAside(done) }()
		defer func() { close(done); slots = <-moved }()
	}
	return w.probe(ctx)
}

// stepAside swaps a probe's slot for a slow one if the probe lasts, so that a failed switch, which hangs hundreds
// at once, holds up nobody. It returns where the probe's slot is now.
func (p *Poller) stepAside(done <-chan struct{}) chan struct{} {
	select {
	case <-done:
		return p.answering
	case <-time.After(slowAfter):
	}
	select {
	case <-done:
		return p.answering
	case p.slow <- struct{}{}:
		<-p.answering
		return p.slow
	}
}

// probe returns in time even if the driver does not. A stuck driver costs one goroutine, never more.
func (w *worker) probe(ctx context.Context) Reading {
	if w.stuck != nil {
		if len(w.stuck) == 0 {
			return ownFailure("its driver is stuck")
		}
		w.stuck = nil
	}
	ctx, cancel := context.WithTimeout(ctx, w.Timeout)
	defer cancel()
	result := make(chan Reading, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				w.logPanic(cause)
				result <- ownFailure("its driver failed")
			}
		}()
		result <- w.Driver.Probe(ctx)
	}()
	select {
	case reading := <-result:
		return reading
	case <-ctx.Done():
	}
	select {
	case reading := <-result:
		return reading
	case <-time.After(grace):
		w.stuck = result
		return ownFailure("its driver is stuck")
	}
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
