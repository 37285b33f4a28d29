package hub

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay/hub/internal/tracker"
)

// backfillConsumerLife is how long NATS keeps a backfill's consumer after its last use.
const backfillConsumerLife = 10 * time.Second

type backfillResult struct {
	backfill *tracker.Backfill
	err      error
}

// startBackfill has a worker read the old messages of a site that needs it, one site at a time.
func (f *follower) startBackfill(ctx context.Context) {
	if f.backfilling || !f.caughtUp {
		return
	}
	backfill := f.tracker.NextBackfill()
	if backfill == nil {
		return
	}
	f.backfilling = true
	subject := f.hub.subjects.Log(backfill.Site())
	f.workers.Go(func() {
		err := readBackfill(ctx, f.stream, subject, backfill)
		send(ctx, f.backfills, backfillResult{backfill, err})
	})
}

func (f *follower) finishBackfill(result backfillResult) error {
	f.backfilling = false
	if result.err == nil {
		return f.tracker.CommitBackfill(result.backfill)
	}
	f.hub.options.Log.Warn("cannot read a silent site's last state from the stream", "site", result.backfill.Site(), "error", result.err)
	f.tracker.PostponeBackfill(result.backfill)
	return nil
}

// readBackfill gives a backfill every valid entry that the stream holds under a subject.
func readBackfill(ctx context.Context, stream jetstream.Stream, subject string, backfill *tracker.Backfill) error {
	config := temporaryConsumer(backfillConsumerLife)
	config.FilterSubject = subject
	creating, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	consumer, err := stream.CreateConsumer(creating, config)
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxBytes(pullBytes))
	if err != nil {
		return err
	}
	defer messages.Stop()
	cancelStop := context.AfterFunc(ctx, messages.Stop)
	defer cancelStop()

	for range consumer.CachedInfo().NumPending {
		message, err := messages.Next(jetstream.NextMaxWait(natsTimeout))
		if err != nil {
			return err
		}
		entry, err := tracker.ParseEntry(backfill.Site(), 0, message.Data())
		if err != nil {
			continue
		}
		if wantsMore := backfill.Add(entry); !wantsMore {
			break
		}
	}
	return nil
}
