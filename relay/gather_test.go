package relay

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const gatherWindow = 5 * time.Millisecond

// waited gives how long a report took. The clock is controlled, so only gathering takes any time.
func (g *gateway) waited(n int) time.Duration {
	began := time.Now()
	if _, err := g.Report(g.t.Context(), []Report{{Device: "d", State: "online", Detail: fmt.Sprint(n)}}); err != nil {
		g.t.Error(err)
	}
	return time.Since(began)
}

func TestSteadyStreamOfReportsSharesCommits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{Gather: gatherWindow})
		var senders sync.WaitGroup
		var mu sync.Mutex
		commits := map[time.Time]bool{}
		for n := range 200 {
			senders.Go(func() {
				if wait := g.waited(n); wait > gatherWindow {
					t.Errorf("report %d waited %v", n, wait)
				}
				mu.Lock()
				defer mu.Unlock()
				commits[time.Now()] = true
			})
			time.Sleep(1100 * time.Microsecond)
		}
		senders.Wait()
		if len(commits) > 50 {
			t.Errorf("200 reports took %d commits", len(commits))
		}
	})
}

func TestGatheringSparesQuietAndSequentialSenders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, Options{Gather: gatherWindow})
		for n := range 10 {
			time.Sleep(gatherWindow)
			if wait := g.waited(n); wait > 0 {
				t.Fatalf("a report after a quiet spell waited %v", wait)
			}
		}
		var total time.Duration
		for n := range 200 {
			total += g.waited(n)
		}
		if total > maxFruitless*gatherWindow {
			t.Errorf("a sender that awaits each answer lost %v", total)
		}
	})
}
