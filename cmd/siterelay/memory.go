package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// The heap's headroom, in percent of what is live.
const (
	quietHeadroom = 25
	busyHeadroom  = 150
	// busyRate is in bytes allocated a second. Five hundred idle dashboards stay under it.
	busyRate = 6 << 20
)

// fitHeapToLoad trades memory for CPU only while there is work. A collection scans some twenty stacks for every peer,
// so a busy gateway wants few of them; a quiet one, which is nearly always, should be small. GOGC turns this off.
func fitHeapToLoad(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var before uint64
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for busy := true; ; {
		select {
		case <-tick.C:
		case <-ctx.Done():
			return
		}
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-before > busyRate {
			busy = true
			debug.SetGCPercent(busyHeadroom)
		} else if busy && now-before < busyRate/2 {
			busy = false
			debug.SetGCPercent(quietHeadroom)
			debug.FreeOSMemory()
		}
		before = now
	}
}
