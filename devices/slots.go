package devices

import (
	"time"

	"siterelay/relay/platform"
)

const (
	maxProbes = 4096
	// slowAfter is when a probe is taken to be waiting, not working, and moves to the slow pool.
	slowAfter = 250 * time.Millisecond
)

// pool is a semaphore: sending takes a slot, and receiving frees one.
type pool chan struct{}

// slots bound the probes in flight. Devices are pooled by how their last probe went, so that dead ones crowd out no others.
type slots struct {
	healthy  pool // devices that answered last time
	slow     pool // probes of healthy devices that have lasted longer than slowAfter
	retrying pool // the quick retries that confirm a new failure
	failed   pool // devices that are shown as failed
}

func newSlots(total int) slots {
	eighths := func(n int) pool { return make(pool, max(total*n/8, 1)) }
	return slots{healthy: eighths(1), slow: eighths(4), retrying: eighths(2), failed: eighths(1)}
}

// defaultMaxProbes leaves most of the process's descriptors to its clients, its alerts and its database.
func defaultMaxProbes() int { return min(platform.DescriptorLimit()/4, maxProbes) }

func (s slots) poolFor(d debouncer) pool {
	switch {
	case d.failed():
		return s.failed
	case d.failing():
		return s.retrying
	}
	return s.healthy
}

// hold keeps the slot that a probe has taken in a pool, until release is called.
func (s slots) hold(taken pool) (release func()) {
	if taken != s.healthy {
		return func() { <-taken }
	}
	probeDone := make(chan struct{})
	finalPool := make(chan pool)
	go func() { finalPool <- s.moveIfSlow(probeDone) }()
	return func() {
		close(probeDone)
		held := <-finalPool
		<-held
	}
}

// moveIfSlow swaps a healthy slot for a slow one if the probe lasts, so that a failed network switch, which hangs
// hundreds of probes at once, holds up no others. It returns the pool in which the probe then has its slot.
func (s slots) moveIfSlow(probeDone <-chan struct{}) pool {
	select {
	case <-probeDone:
		return s.healthy
	case <-time.After(slowAfter):
	}
	select {
	case <-probeDone:
		return s.healthy
	case s.slow <- struct{}{}:
		<-s.healthy
		return s.slow
	}
}
