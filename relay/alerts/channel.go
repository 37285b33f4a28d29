package alerts

import (
	"context"
	"errors"
	"time"

	"siterelay/relay/alerts/senders"
	"siterelay/relay/event"
	"siterelay/relay/internal/follow"
)

// passPause keeps a burst of events from costing a look at every tracked device for each of them.
const passPause = 100 * time.Millisecond

// channelWorker shows the log to a channel's policy, and sends the messages that fall due.
type channelWorker struct {
	shared
	channel      Channel
	site         string
	dashboardURL string
	policy       *policy
	follower     *follow.Follower

	// failedAttempts counts those in a row. The next is not made before retryAt.
	failedAttempts int
	retryAt        time.Time
	// unsaved is set while a message has been sent that the stored checkpoint does not have.
	unsaved bool
}

func newChannelWorker(s shared, site, dashboardURL string, channel Channel) *channelWorker {
	w := &channelWorker{shared: s, channel: channel, site: site, dashboardURL: dashboardURL, policy: newPolicy(channel)}
	w.follower = follow.New(s.relay, follow.Options{
		Name:       channel.key(),
		Checkpoint: func(event.Cursor) any { return w.policy.checkpoint() },
		Pause:      passPause,
	})
	var stored channelCheckpoint
	w.follower.Load(&stored)
	w.policy.restore(stored)

	snapshot := s.relay.Snapshot()
	w.policy.observeAll(decodeChanges(snapshot.Events), time.Now())
	w.follower.Advance(snapshot.Seq)
	return w
}

func (w *channelWorker) run(ctx context.Context) {
	w.follower.Run(ctx, follow.Handler{Events: w.onEvents, Snapshot: w.onSnapshot, CaughtUp: w.sendIfDue})
}

func (w *channelWorker) onEvents(_ context.Context, records []event.Record) error {
	for _, c := range decodeChanges(records) {
		w.policy.observe(c, time.Now())
	}
	return nil
}

func (w *channelWorker) onSnapshot(_ context.Context, snapshot event.Snapshot) error {
	w.policy.observeAll(decodeChanges(snapshot.Events), time.Now())
	return nil
}

// sendIfDue sends at most one message. It returns when to look again, which is zero if no message is pending.
func (w *channelWorker) sendIfDue(ctx context.Context) time.Time {
	now := time.Now()
	unconfirmed := w.relay.Unconfirmed()
	if unconfirmed.Seq > w.follower.Seq() {
		return now // The list holds only together with events that are yet to be read.
	}
	w.policy.unconfirmed = unconfirmed.IDs
	w.policy.forgetRecovered(now)

	sendAt, pending := w.policy.nextMessageAt()
	if pending && sendAt.Before(w.retryAt) {
		sendAt = w.retryAt
	}
	if pending && !sendAt.After(now) {
		w.send(ctx, now)
	}
	if w.unsaved {
		w.unsaved = !w.follower.Save()
	}
	return sendAt
}

// send makes one attempt. After a failure the message is composed afresh, so a backlog becomes one digest.
func (w *channelWorker) send(ctx context.Context, now time.Time) {
	announcements := w.policy.dueAnnouncements(now)
	message := composeMessage(w.site, w.dashboardURL, announcements, now)
	err := attempt(ctx, func(ctx context.Context) error { return senders.Send(ctx, w.client, w.channel.Target, message) })
	w.failures.record(w.channel.key(), w.channel.label(), err)
	if err != nil && !errors.Is(err, senders.ErrPartlyDelivered) {
		w.failedAttempts++
		w.retryAt = time.Now().Add(retryWait(w.failedAttempts, err))
		w.policy.markFailed()
		return
	}
	w.policy.markSent(announcements, time.Now())
	w.failedAttempts = 0
	w.unsaved = true
}
