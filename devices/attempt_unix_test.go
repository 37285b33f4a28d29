//go:build unix

package devices

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"
)

func TestAFrozenProbeIsNotDelivered(t *testing.T) {
	for _, before := range []Reading{unreachable(t.Context()), {State: Degraded, Reasons: []string{"paper_low"}}} {
		var probes atomic.Int64
		driver := driverFunc(func(ctx context.Context) Reading {
			if probes.Add(1) > 1 {
				return online(ctx)
			}
			// The freeze is real: a fake clock cannot stop the process.
			if err := exec.Command("sh", "-c", fmt.Sprintf("kill -STOP %[1]d; sleep 1; kill -CONT %[1]d", os.Getpid())).Run(); err != nil {
				t.Error(err)
			}
			return before
		})
		got := make(chan Reading, 1)
		p := NewPoller(PollerOptions{Sink: func(_ string, reading Reading) { got <- reading }})
		p.Set([]Polled{{ID: "a", Driver: driver, Interval: time.Hour, Timeout: time.Second, Failures: 1}})
		go p.Run(t.Context())
		if first := <-got; first.State != Online {
			t.Errorf("delivered %v from across the freeze", first)
		}
	}
}
