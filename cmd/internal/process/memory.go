package process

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
	// connectingGoroutines is how many new goroutines, in a second or two, show that peers are connecting.
	connectingGoroutines = 200
)

// TuneGC trades memory for CPU only while there is work, until ctx ends. A collection scans some fifteen stacks for
// every peer, so a busy gateway wants few collections; a quiet one, which is nearly always, should be small.
// Setting GOGC turns this off.
func TuneGC(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	// It looks after each collection too: a rush that starts while the headroom is small must not wait for a tick.
	collected := make(chan struct{}, 1)
	notifyNextCollection(collected)
	first := sampleHeap()
	tuner := gcTuner{busy: true, lastTick: first, tickBefore: first}
	ticks := time.Tick(time.Second)
	for {
		select {
		case <-ticks:
			tuner.onTick(sampleHeap())
		case <-collected:
			notifyNextCollection(collected)
			tuner.onCollection(sampleHeap())
		case <-ctx.Done():
			return
		}
	}
}

// notifyNextCollection makes a piece of garbage whose cleanup sends on collected.
func notifyNextCollection(collected chan<- struct{}) {
	runtime.AddCleanup(new(*int), func(struct{}) { collected <- struct{}{} }, struct{}{})
}

type gcTuner struct {
	busy                 bool
	lastTick, tickBefore heapSample
}

func (t *gcTuner) onTick(now heapSample) {
	wasBusy := t.busy
	threshold := float64(busyRate)
	if wasBusy {
		threshold /= 2 // So that a load near busyRate does not switch back and forth.
	}
	t.busy = now.rateSince(t.lastTick) > threshold
	t.tickBefore = t.lastTick
	t.lastTick = now
	if wasBusy && !t.busy {
		// This makes two collections: a sync.Pool outlives one, and a stack only halves in each.
		runtime.GC()
		debug.FreeOSMemory()
	}
	t.setGCPercent(now)
}

func (t *gcTuner) onCollection(now heapSample) {
	if now.rateSince(t.lastTick) > busyRate {
		t.busy = true
	}
	t.setGCPercent(now)
}

func (t *gcTuner) setGCPercent(now heapSample) {
	debug.SetGCPercent(int(100 * t.headroom(now) / now.liveBytes))
}

// headroom is the garbage that may pile up between collections, in bytes.
func (t *gcTuner) headroom(now heapSample) uint64 {
	connecting := now.goroutines > t.tickBefore.goroutines+connectingGoroutines
	switch {
	case !t.busy:
		return max(2<<20, now.liveBytes/12)
	case connecting:
		// What new peers keep would be scattered among the garbage, and keep its pages from being freed.
		return max(10<<20, now.liveBytes/4)
	}
	return max(40<<20, now.liveBytes/4)
}

type heapSample struct {
	at time.Time
	// allocatedBytes counts since the process began. liveBytes includes the stacks.
	allocatedBytes, liveBytes uint64
	goroutines                int
}

func sampleHeap() heapSample {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	return heapSample{
		at:             time.Now(),
		allocatedBytes: samples[0].Value.Uint64(),
		liveBytes:      max(4<<20, samples[1].Value.Uint64()+samples[2].Value.Uint64()),
		goroutines:     runtime.NumGoroutine(),
	}
}

// rateSince is in bytes allocated a second. A shorter time counts as a quarter of a second, so that one burst is no rush.
func (s heapSample) rateSince(before heapSample) float64 {
	elapsed := max(s.at.Sub(before.at), 250*time.Millisecond)
	return float64(s.allocatedBytes-before.allocatedBytes) / elapsed.Seconds()
}
