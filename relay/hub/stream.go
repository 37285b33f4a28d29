package hub

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay/hub/internal/tracker"
	"siterelay/relay/internal/backhaul"
)

const (
	// natsTimeout is how long NATS has to answer before the hub calls its own state stale.
	natsTimeout = 3 * time.Second
	// consumerLife is how long NATS keeps the consumer of a hub that has gone.
	consumerLife = 30 * time.Second
	// maxMessagesPerSite keeps one site from filling the server's disk. A hub that misses messages gets a snapshot.
	maxMessagesPerSite = 100_000
	// dedupeWindow is how long the stream knows a message that is sent again.
	dedupeWindow = 2 * time.Minute
)

// Keys in the metadata of a stream that a hub has created.
const (
	// idKey tells the stream from an earlier one of the same name.
	idKey = "siterelay_id"
	// sizedKey is set once a hub has given it a size.
	sizedKey = "siterelay_sized"
)

// openConsumer makes a consumer that starts at the hub's position. The position is in the hub's database, in the same
// commit as its effects, so NATS is sent no acknowledgements and remembers nothing.
func (h *Hub) openConsumer(ctx context.Context, js jetstream.JetStream) (jetstream.Stream, jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	stream, err := h.openStream(ctx, js)
	if err != nil {
		return nil, nil, fmt.Errorf("open the stream: %w", err)
	}
	switch info, position := stream.CachedInfo(), h.tracker.Position(); {
	case holdsPosition(info, position):
	case streamID(info) == h.newStreamID && position.Stream != h.newStreamID:
		// Nothing in a stream that this hub has just made is old. Sites that were waiting for it have written at once.
		h.tracker.SkipTo(tracker.Position{Stream: h.newStreamID}, nil)
	default:
		if err := h.skipToEnd(ctx, stream); err != nil {
			return nil, nil, fmt.Errorf("list the stream's sites: %w", err)
		}
	}
	config := temporaryConsumer(consumerLife)
	config.DeliverPolicy = jetstream.DeliverByStartSequencePolicy
	config.OptStartSeq = h.tracker.Position().FirstNeeded()
	consumer, err := stream.CreateConsumer(ctx, config)
	if err != nil {
		return nil, nil, fmt.Errorf("read the stream: %w", err)
	}
	return stream, consumer, nil
}

// temporaryConsumer takes no acknowledgements, and is removed once it has been unused for a while.
func temporaryConsumer(unusedFor time.Duration) jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{
		AckPolicy:         jetstream.AckNonePolicy,
		MemoryStorage:     true,
		Replicas:          1,
		InactiveThreshold: unusedFor,
	}
}

// streamID goes by the time of creation for a stream that an admin has made.
func streamID(info *jetstream.StreamInfo) string {
	return cmp.Or(info.Config.Metadata[idKey], info.Created.String())
}

// holdsPosition is false for a stream that is new to the hub, or was restored to an earlier state.
func holdsPosition(info *jetstream.StreamInfo, position tracker.Position) bool {
	return streamID(info) == position.Stream && info.State.LastSeq >= position.Seq
}

// skipToEnd takes only the sites' names from a stream. The sites themselves will give the rest.
func (h *Hub) skipToEnd(ctx context.Context, stream jetstream.Stream) error {
	id := streamID(stream.CachedInfo())
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(h.subjects.Log("*")))
	if err != nil {
		return err
	}
	var sites []string
	for subject := range info.State.Subjects {
		if site, valid := backhaul.SiteOf(subject); valid {
			sites = append(sites, site)
		}
	}
	h.tracker.SkipTo(tracker.Position{Stream: id, Seq: info.State.LastSeq}, sites)
	return nil
}

// openStream creates the stream if there is none. One that exists is the admin's, and is left as it is,
// except that one from the first release is given a size, once.
func (h *Hub) openStream(ctx context.Context, js jetstream.JetStream) (jetstream.Stream, error) {
	stream, err := js.Stream(ctx, h.options.Access.StreamName())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return h.createStream(ctx, js)
	}
	if err != nil {
		return nil, err
	}
	info := stream.CachedInfo()
	if !isUnsized(info.Config) {
		return stream, nil
	}
	needed := max(minStreamBytes, int64(info.State.Bytes))
	sized, err := applyWithSize(ctx, js, js.UpdateStream, info.Config, needed)
	if err != nil {
		h.options.Log.Warn("the stream has no size, and cannot be given one that holds what it has", "error", err)
		return stream, nil
	}
	return sized, nil
}

func (h *Hub) createStream(ctx context.Context, js jetstream.JetStream) (jetstream.Stream, error) {
	h.newStreamID = rand.Text()
	config := jetstream.StreamConfig{
		Name:              h.options.Access.StreamName(),
		Subjects:          []string{h.subjects.Log("*")},
		Storage:           jetstream.FileStorage,
		Replicas:          h.options.Replicas,
		MaxAge:            h.options.MaxAge,
		MaxMsgsPerSubject: maxMessagesPerSite,
		MaxMsgSize:        backhaul.MaxMessage,
		Duplicates:        min(dedupeWindow, h.options.MaxAge),
		Metadata:          map[string]string{idKey: h.newStreamID},
	}
	h.options.Log.Info("creating the stream", "stream", config.Name, "replicas", config.Replicas)
	return applyWithSize(ctx, js, js.CreateStream, config, minStreamBytes)
}
