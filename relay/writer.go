package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"siterelay/relay/internal/store"
)

// ErrUnavailable means that nothing was stored, and that the same request may succeed later.
var ErrUnavailable = errors.New("the gateway cannot store changes")

// Beyond this many jobs, callers wait their turn outside the queue.
const maxWaitingJobs = 1024

// job is one caller's work. It takes effect whole, in one commit with whatever else is waiting.
type job struct {
	apply func(*txn)
	// size is about how many changes it makes.
	size int
	done chan error
}

// writerState is the writer goroutine's own.
type writerState struct {
	site      siteIndex
	dedupe    *dedupe
	unsaved   unsaved
	unsettled unsettled
	// high is the latest time that any event carries.
	high int64
	// These are due times on the monotonic clock.
	nextSweep, nextTidy, nextMark, nextRecovery int64
	// nextAging is due in running time, and nextHours on the wall clock.
	nextAging, nextHours int64
	// recovered is when the gateway could last hear senders again, after trouble or a stall.
	recovered int64
	// interrupted is set from a start, a freeze or trouble until the devices are marked as unconfirmed.
	interrupted bool
	// clockFix is set from the step that mends a wrong clock until the devices are restamped.
	clockFix *clockFix
	// configured is set once a config has been stored in this run.
	configured bool
	senders    map[string]senders
	clash      clash
	// unchecked counts bytes written since the file's size was last looked at.
	unchecked     int
	sizeUnchecked bool
}

// do runs apply on the writer, and returns once its effects are on disk.
// If ctx ends first, they may or may not be.
func (r *Relay) do(ctx context.Context, size int, apply func(*txn)) error {
	j := &job{apply: apply, size: size, done: make(chan error, 1)}
	queue := r.jobs
	for {
		select {
		case queue <- j:
			queue = nil
		case err := <-j.done:
			return err
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ErrUnavailable, ctx.Err())
		case <-r.stopped:
			select {
			case err := <-j.done:
				return err
			default:
				return fmt.Errorf("%w: it is shutting down", ErrUnavailable)
			}
		}
	}
}

func (r *Relay) nudge() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// write is the one goroutine that changes state. It batches by taking whatever waits.
func (r *Relay) write() {
	defer close(r.stopped)
	timer := time.NewTimer(0)
	defer timer.Stop()
	var due int64
	gather := gatherer{window: r.options.Gather}
	for {
		select {
		case j := <-r.jobs:
			gather.wait(j, r.jobs)
			r.round(j)
			gather.lastCommit = time.Now()
		case <-r.wake:
			r.round(nil)
		case <-timer.C:
			if err := r.store.CheckFile(); err != nil {
				r.pending.setDamage(err)
			}
			r.round(nil)
			due = r.clock.last.mono + tickInterval
			timer.Reset(tickInterval * time.Millisecond)
		case <-r.quit:
			r.writer.nextMark = 0
			r.round(nil)
			return
		}
		if next := r.writer.nextSweep; next < due && r.trouble == nil {
			due = next
			timer.Reset(time.Duration(next-r.clock.last.mono) * time.Millisecond)
		}
	}
}

// round commits first, if any, with everything else that is waiting or due.
func (r *Relay) round(first *job) {
	now := r.readClock()
	// The round's start, so that a freeze in the middle of it shows as trouble until the next round has dealt with it.
	defer r.progress.Store(now.mono)
	r.recover(now)
	if r.trouble != nil {
		if first != nil {
			first.done <- r.trouble
		}
		return
	}
	t := r.begin(now)
	taken := r.pending.take()
	t.restamp()
	left := t.applyPending(taken)
	var jobs []*job
	for j := first; j != nil; j = r.nextJob(t) {
		j.apply(t)
		jobs = append(jobs, j)
	}
	t.sweep()
	if err := r.commit(t); err != nil {
		r.pending.putBack(taken)
		r.fail(err)
	} else {
		if r.writer.interrupted && r.writer.configured && r.options.CheckAll != nil {
			r.options.CheckAll()
		}
		r.endTrouble()
		r.writer.interrupted, r.writer.clockFix = false, nil
		r.writer.configured = r.writer.configured || t.configured
		if r.pending.putBack(left) {
			r.nudge()
		}
	}
	for _, j := range jobs {
		j.done <- r.trouble
	}
	if r.trouble == nil {
		if err := r.trim(now); err != nil {
			r.fail(err)
		}
	}
}

func (r *Relay) nextJob(t *txn) *job {
	if t.full() {
		return nil
	}
	select {
	case j := <-r.jobs:
		return j
	default:
		return nil
	}
}

// commit writes t and then publishes it. A txn that changed nothing touches no disk.
func (r *Relay) commit(t *txn) error {
	batch := &store.Batch{Events: t.events, Checkpoints: t.checkpoints, Seen: r.writer.dedupe.staged(t.now)}
	for name, e := range t.entities {
		// What is private has no place in the log, so its row cannot wait. Nor can a removal's, which frees room.
		if old := cmp.Or(r.entities[name], &entity{}); e.removed || !e.private.equal(old.private) {
			batch.Entities = append(batch.Entities, e.row(name))
		}
	}
	if err := r.save(batch, t.now); err != nil {
		return err
	}
	for name, e := range t.entities {
		r.writer.unsettled.add(name, e)
	}
	r.writer.unchecked += t.bytes
	r.publish(t, batch.Mark)
	return nil
}

func (r *Relay) save(batch *store.Batch, now moment) error {
	batch.Epochs = r.epochs[len(r.epochs)-r.writer.unsaved.epochs:]
	err := r.addHousekeeping(batch, now)
	if err == nil && !batch.Empty() {
		err = r.store.Commit(batch)
	}
	if err != nil {
		r.writer.dedupe.discard()
		r.writer.unsaved.doubt(batch)
		return err
	}
	r.writer.dedupe.keep(batch)
	r.writer.unsaved.clear()
	if batch.Mark != nil && batch.Mark.Settled == r.head {
		r.writer.unsettled = unsettled{}
	}
	return nil
}

// The ring of recent events serves live followers and short replays without touching SQLite.
const (
	maxRecent      = 8192
	maxRecentBytes = 4 << 20
)

func (r *Relay) publish(t *txn, mark *store.Mark) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, e := range t.entities {
		r.entities[name] = e
	}
	for name, value := range t.checkpoints {
		if r.checkpoints[name] = value; len(value) == 0 {
			delete(r.checkpoints, name)
		}
	}
	if mark != nil {
		r.mark = *mark
	}
	changed := r.unconfirmed.apply(t.unconfirmed, r.head+int64(len(t.events)))
	if t.checkpoints[hoursCheckpoint] != nil {
		r.hoursVersion.Add(1)
		changed = true
	}
	if !changed && len(t.events) == 0 {
		return
	}
	r.deviceCount = t.deviceCount
	r.head += int64(len(t.events))
	r.floor = max(r.floor, r.head-r.options.KeepEvents)
	for _, e := range t.events {
		r.recent = append(r.recent, e.Record)
		r.recentBytes += len(e.JSON)
	}
	for len(r.recent) > maxRecent || r.recentBytes > maxRecentBytes {
		r.recentBytes -= len(r.recent[0].JSON)
		r.recent = r.recent[1:]
	}
	r.announce()
}

// announce wakes every follower. The caller holds mu.
func (r *Relay) announce() {
	close(r.changed)
	r.changed = make(chan struct{})
}
