package devices

import (
	"syscall"
	"time"
)

const (
	mostProbes = 4096
	// slowAfter is when a probe is taken to be waiting, not working, and gives up its slot.
	slowAfter = 250 * time.Millisecond
)

// slots bound the probes in flight. Each kind of device has its own, so that dead ones crowd out no others.
type slots struct {
	// An eighth is for devices that answered last time, and half for their probes that turn slow and step aside.
	answering, slow chan struct{}
	// A quarter is for the retries that confirm a new failure, and an eighth for devices that are shown as failed.
	doubted, failed chan struct{}
}

func newSlots(all int) slots {
	share := func(eighths int) chan struct{} { return make(chan struct{}, max(all*eighths/8, 1)) }
	return slots{answering: share(1), slow: share(4), doubted: share(2), failed: share(1)}
}

// affordableProbes leaves most of the process's descriptors to its clients, its alerts and its database.
func affordableProbes() int {
	limit := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // it fails only for an unknown resource
	return int(min(limit.Cur/4, mostProbes))
}

func (s slots) queueFor(d damper) chan struct{} {
	switch {
	case d.failed():
		return s.failed
	case d.failing():
		return s.doubted
	}
	return s.answering
}

// stepAside swaps a probe's slot for a slow one if the probe lasts, so that a failed switch, which hangs hundreds
// at once, holds up nobody. It returns where the probe's slot is now.
func (s slots) stepAside(done <-chan struct{}) chan struct{} {
	select {
	case <-done:
		return s.answering
	case <-time.After(slowAfter):
	}
	select {
	case <-done:
		return s.answering
	case s.slow <- struct{}{}:
		<-s.answering
		return s.slow
	}
}
