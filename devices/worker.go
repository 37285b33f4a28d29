package devices

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// quickRetry is long enough for a printer to finish the receipt that made it refuse us.
	quickRetry = 2 * time.Second
	// leastGap spares a device an operator who keeps pressing "check now".
	leastGap = time.Second
	// longestQueue is how long a device may wait for its turn before its old state is withdrawn.
	longestQueue = 30 * time.Second
	// maxFrozen probes in a row are thrown away. After that this machine's stalls are the verdict.
	maxFrozen = 2
	overdue   = 30 * time.Second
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
	backOff    backOff
	frozen     int            // probes in a row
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
		pause := w.poll(ctx)
		if !w.rest(ctx, pause+rand.N(pause/10+1)) {
			return
		}
	}
}

// poll probes once, delivers the verdict if there is one, and returns the pause before the next probe.
func (w *worker) poll(ctx context.Context) time.Duration {
	reading, frozen := w.probeInTurn(ctx)
	switch {
	case !frozen:
		w.frozen = 0
	case w.frozen < maxFrozen:
		w.frozen++
		return w.leastPause(leastGap)
	case !showsLife(reading):
		reading = ownFailure("this machine keeps stalling")
	}
	if !w.damper.passes(reading) {
		w.backOff.active = false
		return w.leastPause(quickRetry)
	}
	w.deliver(ctx, w.backOff.after(reading, w.idleDriver(), w.Interval))
	if w.backOff.active {
		return w.backOff.pause
	}
	return w.Interval
}

// idleDriver is nil while a stuck probe still runs in the driver.
func (w *worker) idleDriver() Driver {
	if w.stuck != nil {
		return nil
	}
	return w.Driver
}

// leastPause lengthens a short pause to what the device needs. Only a back-off goes beyond the interval.
func (w *worker) leastPause(pause time.Duration) time.Duration {
	if paced, ok := As[Paced](w.idleDriver()); ok {
		pause = max(pause, paced.RetryAfter())
	}
	pause = min(pause, w.Interval)
	if w.backOff.active {
		return max(pause, leastBackOff)
	}
	return pause
}

func (w *worker) hurry() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *worker) rest(ctx context.Context, pause time.Duration) bool {
	w.expectLifeIn(pause)
	start := time.Now()
	timer := time.NewTimer(pause)
	defer timer.Stop()
	var superseded <-chan struct{}
	if sharing, ok := As[Sharing](w.idleDriver()); ok {
		superseded = sharing.Superseded()
	}
	for {
		select {
		case <-ctx.Done():
			return false
		case <-w.wake:
			timer.Reset(w.leastPause(leastGap) - time.Since(start))
		case <-superseded:
			return true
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

func (w *worker) probeInTurn(ctx context.Context) (reading Reading, frozen bool) {
	slots := w.poller.slots
	queue := slots.queueFor(w.damper)
	if !w.awaitTurn(ctx, queue) {
		return Reading{}, false
	}
	defer func() { <-queue }()
	if ctx.Err() != nil {
		return Reading{}, false
	}
	w.expectLifeIn(w.Timeout + grace)
	if queue == slots.answering {
		done, moved := make(chan struct{}), make(chan chan struct{})
		go func() { moved <- slots.stepAside(done) }()
		defer func() { close(done); queue = <-moved }()
	}
	return w.attempt(ctx)
}

// awaitTurn takes a slot, unless ctx ends first. A device that is not shown as failed turns unknown in a long queue.
func (w *worker) awaitTurn(ctx context.Context, queue chan struct{}) bool {
	w.due.Store(0)
	if !w.damper.failed() {
		withdrawn := make(chan struct{})
		timer := time.AfterFunc(longestQueue, func() {
			defer close(withdrawn)
			w.deliver(ctx, ownFailure("too many other devices hang"))
		})
		defer func() {
			if !timer.Stop() {
				<-withdrawn
			}
		}()
	}
	select {
	case queue <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}
