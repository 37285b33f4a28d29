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
	// busyRate is in bytes allocated a second. A thousand idle dashboards stay under it.
	busyRate = 4 << 20
	// fewPeers is how many new goroutines, in a second or two, show that peers are connecting.
	fewPeers = 200
)

// fitHeapToLoad trades memory for CPU only while there is work. A collection scans some fifteen stacks for every peer,
// so a busy gateway wants few of them; a quiet one, which is nearly always, should be small. GOGC turns this off.
func fitHeapToLoad(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	// A rush that starts while the headroom is small must not wait for the next tick.
	collected := make(chan struct{}, 1)
	awaitCollection := func() { runtime.AddCleanup(new(*int), func(struct{}) { collected <- struct{}{} }, struct{}{}) }
	awaitCollection()
	atTick, atTickBefore := readHeap(), readHeap()
	for busy, tick := true, time.Tick(time.Second); ; {
		var now heap
		select {
		case <-tick:
			now = readHeap()
			wasBusy, rate := busy, now.rateSince(atTick)
			busy, atTick, atTickBefore = rate > busyRate || busy && rate > busyRate/2, now, atTick
			if wasBusy && !busy {
				runtime.GC() // a pool outlives one collection, and a stack only halves in each
				debug.FreeOSMemory()
			}
		case <-collected:
			awaitCollection()
			now = readHeap()
			busy = busy || now.rateSince(atTick) > busyRate
		case <-ctx.Done():
			return
		}
		debug.SetGCPercent(int(100 * now.headroom(busy, now.goroutines > atTickBefore.goroutines+fewPeers) / now.live))
	}
}

type heap struct {
	at              time.Time
	allocated, live uint64
	goroutines      int
}

func readHeap() heap {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	return heap{
		at: time.Now(), allocated: samples[0].Value.Uint64(), goroutines: runtime.NumGoroutine(),
		live: max(4<<20, samples[1].Value.Uint64()+samples[2].Value.Uint64()),
	}
}

func (h heap) rateSince(before heap) float64 {
	return float64(h.allocated-before.allocated) / max(h.at.Sub(before.at), 250*time.Millisecond).Seconds()
}

// headroom is the garbage that may pile up between collections, in bytes.
func (h heap) headroom(busy, connecting bool) uint64 {
	switch {
	case !busy:
		return max(2<<20, h.live/12)
	case connecting: // what new peers keep would be strewn among the garbage, and pin its pages
		return max(10<<20, h.live/4)
	}
	return max(40<<20, h.live/4)
}
