package hub

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay/hub/internal/tracker"
	"siterelay/relay/internal/backhaul"
)

const (
	// pullBytes bounds what NATS has sent and the hub has not yet read.
	pullBytes = 2 << 20
	// One commit takes about this many messages at most, or this many bytes of them.
	maxBatchMessages = 128
	maxBatchBytes    = pullBytes / 2
)

var errMessagesLost = errors.New("messages from the stream were lost on the way")

// follower reads the stream on one consumer, and is the only user of the tracker while it lasts.
// Any error ends it. The next one starts again from the tracker's position.
type follower struct {
	hub      *Hub
	tracker  *tracker.Tracker
	stream   jetstream.Stream
	messages chan jetstream.Msg
	// startedAt is the position at which the consumer began. It may deliver messages again that the hub has applied.
	startedAt tracker.Position

	lag lag
	// caughtUp is set while the hub keeps up with the stream.
	caughtUp bool
	// rosterChanged is closed while the roster has a change that the tracker lacks.
	rosterChanged <-chan struct{}

	// backfilling is set while a worker reads a site's old messages, whose result comes on backfills.
	backfilling bool
	backfills   chan backfillResult
	workers     sync.WaitGroup
}

// follow runs one follower, until something goes wrong.
func (h *Hub) follow(ctx context.Context, js jetstream.JetStream) error {
	h.ensureTracker()
	stream, consumer, err := h.openConsumer(ctx, js)
	if err != nil {
		return err
	}
	return h.newFollower(stream).run(ctx, consumer)
}

func (h *Hub) newFollower(stream jetstream.Stream) *follower {
	h.natsSeenAt.Store(h.wallTime())
	h.tracker.DropHeld()
	return &follower{
		hub:       h,
		tracker:   h.tracker,
		stream:    stream,
		messages:  make(chan jetstream.Msg, maxBatchMessages),
		startedAt: h.tracker.Position(),
		lag:       lag{readAt: time.Now()},
		backfills: make(chan backfillResult),

		rosterChanged: h.alreadyChanged(),
	}
}

func (f *follower) run(ctx context.Context, consumer jetstream.Consumer) error {
	defer f.workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	enqueue := func(message jetstream.Msg) { send(ctx, f.messages, message) }
	consuming, err := consumer.Consume(enqueue, jetstream.PullMaxBytes(pullBytes))
	if err != nil {
		return err
	}
	defer consuming.Stop()
	checks := make(chan streamCheck)
	f.workers.Go(func() { f.hub.keepChecking(ctx, consumer, checks) })
	f.hub.following.Store(true)
	defer f.hub.following.Store(false)
	f.hub.noteStreamOpened()

	for err == nil {
		select {
		case message := <-f.messages:
			err = f.handleMessage(message)
		case beat := <-f.hub.beats:
			err = f.handleBeat(beat)
		case check := <-checks:
			err = f.handleCheck(check)
			if err == nil {
				f.startBackfill(ctx)
			}
		case result := <-f.backfills:
			err = f.finishBackfill(result)
		case done := <-f.hub.configs.reconsiderRequests():
			err = f.handleReconsider(done)
		case request := <-f.hub.forgetRequests:
			err = f.handleForget(ctx, request)
		case <-f.rosterChanged:
			err = f.handleRoster()
		case reply := <-f.hub.listRequests:
			err = f.handleList(reply)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// send hands a value to the follower, or gives up when that ends.
func send[T any](ctx context.Context, to chan<- T, value T) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}

// handleBeat commits a beat with all others that are waiting.
func (f *follower) handleBeat(beat tracker.Beat) error {
	batch := f.tracker.NewBatch()
	f.addBeat(batch, beat)
	f.addWaitingBeats(batch)
	return f.commit(batch)
}

// handleMessage commits a message with the beats and messages that are waiting.
func (f *follower) handleMessage(message jetstream.Msg) error {
	batch := f.tracker.NewBatch()
	f.addWaitingBeats(batch)
	// What was read before an error has moved the position, so it is committed all the same.
	readErr := f.addMessages(batch, message)
	return errors.Join(readErr, f.commit(batch))
}

func (f *follower) addWaitingBeats(batch *tracker.Batch) {
	for range len(f.hub.beats) {
		f.addBeat(batch, <-f.hub.beats)
	}
}

func (f *follower) addBeat(batch *tracker.Batch, beat tracker.Beat) {
	f.followRoster(batch)
	if f.isRemoved(beat.Site) {
		return
	}
	otherGateway, err := batch.AddBeat(beat)
	if err != nil {
		f.hub.notices.logDropped(beat.Site, err)
	}
	// If the gateway before it is still there, that answers too, and the duplicate is found at once.
	if otherGateway {
		f.hub.sendOrder(beat.Site, backhaul.Order{Type: backhaul.OrderPing})
	}
}

// addMessages adds a message, and as many of those waiting behind it as a commit takes.
func (f *follower) addMessages(batch *tracker.Batch, first jetstream.Msg) error {
	err := f.addMessage(batch, first)
	size := len(first.Data())
	for range len(f.messages) {
		if err != nil || size >= maxBatchBytes {
			break
		}
		message := <-f.messages
		err = f.addMessage(batch, message)
		size += len(message.Data())
	}
	return err
}

// addMessage fails only if messages were lost. A bad one is dropped, since one site's fault must not stop the others.
func (f *follower) addMessage(batch *tracker.Batch, message jetstream.Msg) error {
	meta, err := message.Metadata()
	if err != nil || meta.Sequence.Consumer != f.lag.read+1 {
		return errMessagesLost
	}
	seq := meta.Sequence.Stream
	f.lag.noteRead(time.Now())
	f.tracker.MarkRead(seq)

	site, validName := backhaul.SiteOf(message.Subject())
	f.followRoster(batch)
	if !f.startedAt.Needs(site, seq) || f.isRemoved(site) {
		return nil
	}
	entry, err := tracker.ParseEntry(site, seq, message.Data())
	if !validName {
		err = tracker.ErrMalformed
	}
	if err == nil {
		err = batch.AddEntry(entry)
	}
	if err != nil {
		f.hub.counts.invalid.Add(1)
		f.hub.notices.logDropped(site, err)
	}
	return nil
}

// commit stores a batch, and then acts on what it has made of its sites.
func (f *follower) commit(batch *tracker.Batch) error {
	h := f.hub
	outcomes, err := batch.Commit()
	if err != nil {
		return err
	}
	h.counts.applied.Add(outcomes.Applied)
	h.counts.repeats.Add(outcomes.Repeats)
	h.counts.skipped.Add(outcomes.Skipped)
	for site := range batch.Sites() {
		h.freshness.set(site.Name(), site.Freshness())
	}
	// A hub that is catching up asks for nothing: the snapshot that it wants may be further on in the stream.
	if !f.caughtUp {
		return nil
	}
	for site := range batch.Sites() {
		h.sendDueOrder(site)
		h.configs.advance(site)
	}
	if !h.Up() && !f.tracker.AnyUnverified() {
		h.notices.clearStale()
	}
	return nil
}
