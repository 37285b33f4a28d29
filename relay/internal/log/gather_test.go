package log

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const gatherWindow = 5 * time.Millisecond

// timeJob gives how long a job took. The clock is synctest's, so only gathering takes any time.
func timeJob(t *testing.T, l *Log, n int) time.Duration {
	began := time.Now()
	if err := put(l, "counter/a", n); err != nil {
		t.Error(err)
	}
	return time.Since(began)
}

func TestSteadyStreamOfJobsSharesCommits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := openLog(t, Options{Gather: gatherWindow}, &plainRules{})
		var senders sync.WaitGroup
		var mu sync.Mutex
		commits := map[time.Time]bool{}
		for n := range 200 {
			senders.Go(func() {
				if wait := timeJob(t, l, n); wait > gatherWindow {
					t.Errorf("job %d waited %v", n, wait)
				}
				mu.Lock()
				defer mu.Unlock()
				commits[time.Now()] = true
			})
			advance(1100 * time.Microsecond)
		}
		senders.Wait()
		if len(commits) > 50 {
			t.Errorf("200 jobs took %d commits", len(commits))
		}
	})
}

func TestGatheringSparesQuietAndSequentialSenders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := openLog(t, Options{Gather: gatherWindow}, &plainRules{})
		for n := range 10 {
			advance(gatherWindow)
			if wait := timeJob(t, l, n); wait > 0 {
				t.Fatalf("a job after a quiet spell waited %v", wait)
			}
		}
		var total time.Duration
		for n := range 200 {
			total += timeJob(t, l, n)
		}
		if total > maxFruitless*gatherWindow {
			t.Errorf("a sender that awaits each answer lost %v", total)
		}
	})
}
