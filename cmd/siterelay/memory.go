package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// The garbage that may pile up between collections, in bytes, and at least as a percentage of what is live.
	quietHeadroom, quietPercent = 2 << 20, 8
	busyHeadroom, busyPercent   = 40 << 20, 25
	// busyRate is in bytes allocated a second. A thousand idle dashboards stay under it.
	busyRate = 4 << 20
)

// fitHeapToLoad trades memory for CPU only while there is work. A collection scans some fifteen stacks for every peer,
// so a busy gateway wants few of them; a quiet one, which is nearly always, should be small. GOGC turns this off.
func fitHeapToLoad(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	// A rush that starts while the headroom is small must not wait for the next tick.
	collected := make(chan struct{}, 1)
	awaitCollection := func() { runtime.AddCleanup(new(*int), func(struct{}) { collected <- struct{}{} }, struct{}{}) }
	awaitCollection()
	before, then := uint64(0), time.Now()
	for wasBusy, tick := true, time.Tick(time.Second); ; {
		ticked := false
		select {
		case <-tick:
			ticked = true
		case <-collected:
			awaitCollection()
		case <-ctx.Done():
			return
		}
		metrics.Read(samples)
		allocated, live := samples[0].Value.Uint64(), max(4<<20, samples[1].Value.Uint64()+samples[2].Value.Uint64())
		rate := float64(allocated-before) / max(time.Since(then), 250*time.Millisecond).Seconds()
		busy := rate > busyRate || wasBusy && (!ticked || rate > busyRate/2)
		if busy {
			debug.SetGCPercent(int(max(busyPercent, 100*busyHeadroom/live)))
		} else {
			debug.SetGCPercent(int(max(quietPercent, 100*quietHeadroom/live)))
		}
		if wasBusy && !busy {
			debug.FreeOSMemory()
		}
		if wasBusy = busy; ticked {
			before, then = allocated, time.Now()
		}
	}
}
