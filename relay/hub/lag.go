package hub

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay/retry"
)

const (
	maxCheckInterval = 500 * time.Millisecond
	// maxLag is how far the hub may trail the stream before it says so.
	maxLag = 3 * time.Second
)

// streamCheck is NATS's word that the consumer is there. A frozen server closes no connection, so it has to be asked.
type streamCheck struct {
	// total is how many messages NATS has had for this consumer, delivered or not.
	total uint64
	err   error
}

// keepChecking sends checks until ctx ends. They are also the follower's only timer.
func (h *Hub) keepChecking(ctx context.Context, consumer jetstream.Consumer, checks chan<- streamCheck) {
	interval := min(maxCheckInterval, h.options.SiteSilence/10)
	for ctx.Err() == nil {
		send(ctx, checks, checkStream(ctx, consumer))
		retry.Sleep(ctx, interval)
	}
}

func checkStream(ctx context.Context, consumer jetstream.Consumer) streamCheck {
	ctx, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	info, err := consumer.Info(ctx)
	if err != nil {
		return streamCheck{err: err}
	}
	return streamCheck{total: info.Delivered.Consumer + info.NumPending}
}

// lag is how far a follower trails its consumer.
type lag struct {
	// read counts the messages that it has read, the last of them at readAt.
	read   uint64
	readAt time.Time
	// target is an earlier check's total, taken at targetAt. In a busy stream the present total is never quite reached.
	target   uint64
	targetAt time.Time
	// checkedAt is zero before the first check.
	checkedAt time.Time
}

func (l *lag) noteRead(now time.Time) {
	l.read++
	l.readAt = now
}

// sinceLastCheck is 0 before the first check.
func (l *lag) sinceLastCheck(now time.Time) time.Duration {
	if l.checkedAt.IsZero() {
		return 0
	}
	return now.Sub(l.checkedAt)
}

// keepsUp reports whether the follower has read all that NATS has now, or all that it had at an earlier check.
func (l *lag) keepsUp(total uint64) bool {
	hasTarget := !l.checkedAt.IsZero()
	return l.read >= total || hasTarget && l.read >= l.target
}

func (l *lag) noteCheck(total uint64, now time.Time) {
	if l.checkedAt.IsZero() || l.keepsUp(total) {
		l.target = total
		l.targetAt = now
	}
	l.checkedAt = now
}

// handleCheck lets time pass for the sites if the hub is keeping up, and otherwise says that it is not.
func (f *follower) handleCheck(check streamCheck) error {
	if check.err != nil {
		return fmt.Errorf("check the stream: %w", check.err)
	}
	now := time.Now()
	elapsed := f.lag.sinceLastCheck(now)
	keepsUp := f.lag.keepsUp(check.total)
	f.lag.noteCheck(check.total, now)
	f.hub.natsSeenAt.Store(f.hub.wallTime())

	switch {
	case keepsUp:
		return f.tick(elapsed)
	case now.Sub(f.lag.targetAt) < maxLag: // only a little behind
		return nil
	case now.Sub(f.lag.readAt) >= maxLag && len(f.messages) == 0: // behind, and nothing is coming
		return errMessagesLost
	default:
		f.caughtUp = false
		f.hub.notices.setStale(staleCatchingUp)
		return nil
	}
}

// tick moves the tracker's clock on, and commits what that changes of any site.
func (f *follower) tick(elapsed time.Duration) error {
	h := f.hub
	// A hub that was itself held up has not heard what the sites said meanwhile, so little of that time counts.
	f.tracker.Advance(min(elapsed, h.options.SiteSilence/5))
	batch := f.tracker.NewBatch()
	batch.AddAllSites()
	f.addWaitingBeats(batch)

	wasAway := !f.caughtUp || elapsed >= maxLag
	if wasAway {
		f.caughtUp = true
		f.tracker.MarkUnverified()
		h.notices.setStale(staleCatchingUp)
		h.pingAll()
	}
	h.notices.setStreamFull(f.tracker.AnyRefused())
	if err := f.commit(batch); err != nil {
		return err
	}
	return f.tracker.StoreProgress()
}
