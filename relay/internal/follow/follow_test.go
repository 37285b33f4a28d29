package follow

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
)

// advance moves synctest's clock, and lets everything that is due happen.
func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// consumer follows a real relay, and notes each call of its handler.
type consumer struct {
	*testing.T
	storage  relay.Options
	relay    *relay.Relay
	options  Options
	follower *Follower
	// stop ends Run, and waits for it.
	stop    func()
	reports int

	mu    sync.Mutex
	calls []string
	// failures is how many of the next calls fail.
	failures int
}

func withConsumer(t *testing.T, test func(*consumer)) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		c := &consumer{T: t, storage: relay.Options{Dir: dir}, stop: func() {}}
		c.options = Options{Name: "test", Checkpoint: func(cursor event.Cursor) any { return cursor }, SaveAfter: time.Minute}
		c.openRelay()
		defer func() { c.relay.Close() }()
		defer func() { c.stop() }()
		test(c)
	})
}

func (c *consumer) openRelay() {
	r, err := relay.Open(c.storage)
	if err != nil {
		c.Fatal(err)
	}
	c.relay = r
}

func (c *consumer) restartRelay() {
	c.relay.Close()
	c.openRelay()
}

// start makes a new follower, which resumes from what is stored.
func (c *consumer) start() {
	c.follower = New(c.relay, c.options)
	var stored event.Cursor
	if c.follower.Load(&stored) {
		c.follower.Resume(stored)
	}
	c.run(c.handler())
}

func (c *consumer) run(handler Handler) {
	ctx, cancel := context.WithCancel(c.Context())
	var running sync.WaitGroup
	running.Go(func() { c.follower.Run(ctx, handler) })
	c.stop = func() {
		cancel()
		running.Wait()
	}
	synctest.Wait()
}

func (c *consumer) handler() Handler {
	return Handler{
		Events: func(_ context.Context, records []event.Record) error {
			return c.note("events %d-%d", records[0].Seq, records[len(records)-1].Seq)
		},
		Snapshot: func(_ context.Context, snapshot event.Snapshot) error { return c.note("snapshot %d", snapshot.Seq) },
		Gap:      func(context.Context) error { return c.note("gap after %d", c.follower.Seq()) },
	}
}

func (c *consumer) note(format string, args ...any) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls = append(c.calls, fmt.Sprintf(format, args...))
	if c.failures > 0 {
		c.failures--
		return errors.New("refused")
	}
	return nil
}

func (c *consumer) failNext(calls int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failures = calls
}

// report adds events to the log, in one commit.
func (c *consumer) report(count int) {
	var reports []relay.Report
	for range count {
		c.reports++
		reports = append(reports, relay.Report{Device: fmt.Sprint("till-", c.reports), State: devices.Online})
	}
	if _, err := c.relay.Report(c.Context(), reports); err != nil {
		c.Fatal(err)
	}
	synctest.Wait()
}

// expect checks the calls since it was last called.
func (c *consumer) expect(want string) {
	c.Helper()
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	if got := strings.Join(c.calls, ", "); got != want {
		c.Errorf("got  %q\nwant %q", got, want)
	}
	c.calls = nil
}

func (c *consumer) stored() (cursor event.Cursor) {
	New(c.relay, c.options).Load(&cursor)
	return cursor
}

func TestANewFollowerGetsASnapshotThenEveryEventInBoundedBatches(t *testing.T) {
	withConsumer(t, func(c *consumer) {
		c.options.MaxEvents = 2
		c.report(3)
		c.start()
		c.report(5)
		c.expect("snapshot 3, events 4-5, events 6-7, events 8-8")
	})
}

func TestARestartRepeatsAndSkipsNothing(t *testing.T) {
	withConsumer(t, func(c *consumer) {
		c.start()
		c.report(2)
		c.stop()
		c.report(1)
		c.restartRelay()
		c.report(1)
		c.start()
		c.expect("snapshot 0, events 1-2, events 3-4")
	})
}

func TestTrimmedEventsAreOneGapAndASnapshot(t *testing.T) {
	for name, trimWhile := range map[string]func(*consumer, func()){
		"stopped": func(c *consumer, trim func()) {
			c.stop()
			trim()
			c.start()
		},
		"between two runs": func(c *consumer, trim func()) {
			c.stop()
			trim()
			c.run(c.handler())
		},
	} {
		t.Run(name, func(t *testing.T) {
			withConsumer(t, func(c *consumer) {
				c.storage.KeepEvents = 5
				c.restartRelay()
				c.report(1)
				c.start()
				trimWhile(c, func() {
					c.report(40)
					advance(4 * time.Minute)
				})
				c.report(1)
				c.expect("snapshot 1, gap after 1, snapshot 41, events 42-42")
			})
		})
	}
}

func TestARestoreRewindsTheCheckpointWithTheLog(t *testing.T) {
	withConsumer(t, func(c *consumer) {
		c.report(1)
		c.start()
		c.stop()
		c.report(1)
		c.relay.Close()
		backup := filepath.Join(c.TempDir(), "backup")
		if err := os.CopyFS(backup, os.DirFS(c.storage.Dir)); err != nil {
			c.Fatal(err)
		}
		c.openRelay()
		c.report(2)
		c.start()
		c.stop()
		c.expect("snapshot 1, events 2-4")
		lostHistory := c.stored()

		c.storage.Dir = backup
		c.restartRelay()
		c.report(5)
		c.start()
		c.stop()
		c.expect("events 2-7")

		// A cursor that was kept elsewhere names event 4, which is another event here.
		c.follower = New(c.relay, c.options)
		if c.follower.Resume(lostHistory) {
			c.Error("resumed from another history")
		}
		c.run(c.handler())
		c.expect("gap after 0, snapshot 7")
	})
}

func TestAFailingHandlerIsOfferedTheSameAgainAfterAWait(t *testing.T) {
	withConsumer(t, func(c *consumer) {
		c.failNext(1)
		c.start()
		c.expect("snapshot 0")
		if c.relay.Checkpoint("test") != nil {
			c.Error("a cursor was stored before the handler took anything")
		}
		advance(retryWait)
		c.expect("snapshot 0")

		c.failNext(2)
		c.report(2)
		c.expect("events 1-2")
		advance(10 * retryWait)
		c.expect("events 1-2, events 1-2")

		c.failNext(1)
		c.follower.RequestSnapshot()
		advance(10 * retryWait)
		c.expect("snapshot 2, snapshot 2")
	})
}

func TestAHandlerThatFailsMidwayKeepsWhatItAdvanced(t *testing.T) {
	withConsumer(t, func(c *consumer) {
		c.start()
		c.stop()
		c.run(Handler{Events: func(_ context.Context, records []event.Record) error {
			c.follower.Advance(records[0].Seq)
			return errors.New("refused")
		}})
		c.report(3)
		c.stop()
		c.start()
		c.expect("snapshot 0, events 2-3")
	})
}

func TestARequestedSnapshotSkipsNoEvent(t *testing.T) {
	withConsumer(t, func(c *consumer) {
		c.start()
		c.stop()
		c.report(2)
		c.follower.RequestSnapshot()
		c.follower.RequestSnapshot()
		c.run(c.handler())
		c.expect("snapshot 0, events 1-2, snapshot 2")
	})
}

func TestTheCheckpointIsWrittenLateAndOnlyWhenItChanges(t *testing.T) {
	withConsumer(t, func(c *consumer) {
		c.report(1)
		c.start()
		c.report(1)
		advance(59 * time.Second)
		if seq := c.stored().Seq; seq != 1 {
			c.Errorf("stored %d, want the snapshot's 1", seq)
		}
		advance(time.Second)
		before := c.stored()
		if before.Seq != 2 {
			c.Errorf("stored %d after SaveAfter, want 2", before.Seq)
		}

		c.stop()
		c.restartRelay()
		c.start()
		if err := c.relay.SaveCheckpoint(c.Context(), "test", nil); err != nil {
			c.Fatal(err)
		}
		advance(time.Hour)
		c.stop()
		if written := c.relay.Checkpoint("test"); written != nil {
			c.Errorf("an idle follower wrote %s over %v", written, before)
		}
	})
}

func TestCaughtUpRunsOnceForABurstAndAgainWhenItAsks(t *testing.T) {
	withConsumer(t, func(c *consumer) {
		c.options.Pause = time.Second
		c.follower = New(c.relay, c.options)
		c.follower.Advance(0)
		began := time.Now()
		handler := c.handler()
		handler.CaughtUp = func(context.Context) time.Time {
			_ = c.note("caught up at %s", time.Since(began))
			if wakeAt := began.Add(10 * time.Second); time.Now().Before(wakeAt) {
				return wakeAt
			}
			return time.Time{}
		}
		c.run(handler)
		c.report(1)
		c.report(1)
		advance(30 * time.Second)
		c.expect("events 1-2, caught up at 1s, caught up at 11s")
	})
}

func TestADatabaseThatCannotBeReadCostsEventsOnlyWithoutRetryReads(t *testing.T) {
	for retryReads, want := range map[bool]string{true: "events 2-3", false: "gap after 1, snapshot 3"} {
		withConsumer(t, func(c *consumer) {
			c.options.RetryReads = retryReads
			c.report(1)
			c.start()
			c.stop()
			c.expect("snapshot 1")
			c.report(2)

			// After a restart the events are only on disk, and a closed relay cannot read that.
			c.restartRelay()
			c.relay.Close()
			c.follower.relay = c.relay
			c.run(c.handler())
			advance(10 * retryWait)
			c.stop()

			c.openRelay()
			c.follower.relay = c.relay
			c.run(c.handler())
			c.expect(want)
		})
	}
}

func TestASaveThatFailsStopsNothingAndIsTriedAgain(t *testing.T) {
	withConsumer(t, func(c *consumer) {
		c.storage.MaxSize = 8 << 20
		c.restartRelay()
		var failingSaves atomic.Int32
		c.options.Checkpoint = func(cursor event.Cursor) any {
			if failingSaves.Add(-1) >= 0 {
				return strings.Repeat("x", int(c.storage.MaxSize)) // too large for the database
			}
			return cursor
		}
		c.report(1)
		c.start()

		failingSaves.Store(1)
		c.report(1)
		advance(c.options.SaveAfter)
		if seq := c.stored().Seq; seq != 1 {
			c.Errorf("stored %d after a failed save, want 1 as before", seq)
		}
		advance(c.options.SaveAfter)
		if seq := c.stored().Seq; seq != 2 {
			c.Errorf("stored %d after the next try, want 2", seq)
		}
		c.report(1)
		c.expect("snapshot 1, events 2-2, events 3-3")
	})
}
