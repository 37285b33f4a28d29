package hub

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay/internal/backhaul"
)

const (
	// askTimeout is how long NATS has to answer before the hub calls its own state stale.
	askTimeout = 3 * time.Second
	// maxPerSite keeps one site from filling the server's disk. A hub that misses messages gets a snapshot.
	maxPerSite = 100_000
	idKey      = "siterelay_id"
	sizedKey   = "siterelay_sized"

	maxStreamBytes, minStreamBytes = 2 << 30, 2 * backhaul.MaxMessage
)

// openStream creates the stream if there is none. One that exists is the admin's, and is left as it is,
// except that one from the first release is given a size, once.
func (h *Hub) openStream(ctx context.Context, js jetstream.JetStream) (jetstream.Stream, error) {
	o := h.options
	stream, err := js.Stream(ctx, o.Access.StreamName())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		o.Log.Info("creating the stream", "stream", o.Access.StreamName(), "replicas", o.Replicas)
		return fitStream(ctx, js, js.CreateStream, minStreamBytes, jetstream.StreamConfig{
			Name: o.Access.StreamName(), Subjects: []string{h.subjects.Log("*")}, Storage: jetstream.FileStorage,
			Replicas: o.Replicas, MaxAge: o.MaxAge, MaxMsgsPerSubject: maxPerSite, MaxMsgSize: backhaul.MaxMessage,
			Duplicates: min(2*time.Minute, o.MaxAge), Metadata: map[string]string{idKey: rand.Text()},
		})
	}
	if err != nil {
		return nil, err
	}
	info := stream.CachedInfo()
	if info.Config.MaxBytes > 0 || info.Config.Metadata[idKey] == "" || info.Config.Metadata[sizedKey] != "" {
		return stream, nil
	}
	sized, err := fitStream(ctx, js, js.UpdateStream, max(minStreamBytes, int64(info.State.Bytes)), info.Config)
	if err != nil {
		o.Log.Warn("the stream has no size, and cannot be given one that holds what it has", "error", err)
		return stream, nil
	}
	return sized, nil
}

var errNoRoom = errors.New("the NATS server has too little storage for the stream")

// fitStream applies a config with a size, so that the stream drops its oldest messages instead of refusing new ones.
// It halves the size until the server has room for twice as much, which holds under any kind of limit.
func fitStream(
	ctx context.Context, js jetstream.JetStream, apply func(context.Context, jetstream.StreamConfig) (jetstream.Stream, error),
	least int64, config jetstream.StreamConfig,
) (jetstream.Stream, error) {
	config.Metadata[sizedKey] = "true"
	for size := int64(maxStreamBytes); size >= least; size /= 2 {
		config.MaxBytes = 2 * size
		_, err := apply(ctx, config)
		if isTooLarge(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		config.MaxBytes = size
		return js.UpdateStream(ctx, config)
	}
	return nil, errNoRoom
}

// isTooLarge knows the server's codes for no room on its disk, in the account, under a limit for one stream, and in a cluster.
func isTooLarge(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (slices.Contains([]jetstream.ErrorCode{10047, 10002, 10122}, refusal.ErrorCode) ||
		refusal.ErrorCode == 10005 && strings.Contains(refusal.Description, "insufficient storage"))
}

// attach makes a consumer of the hub's own that starts after its position. The position is in the hub's database,
// in the same commit as its effects, so NATS is told nothing and remembers nothing.
func (h *Hub) attach(ctx context.Context, js jetstream.JetStream) (jetstream.Stream, jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	stream, err := h.openStream(ctx, js)
	if err != nil {
		return nil, nil, fmt.Errorf("open the stream: %w", err)
	}
	info, m := stream.CachedInfo(), h.mirror
	if id := cmp.Or(info.Config.Metadata[idKey], info.Created.String()); id != m.position.Stream || info.State.LastSeq < m.position.Seq {
		// Replaying a stream that is new to the hub would raise old alerts. It gives the sites' names, and they the rest.
		if info, err = stream.Info(ctx, jetstream.WithSubjectFilter(h.subjects.Log("*"))); err != nil {
			return nil, nil, fmt.Errorf("list the stream's sites: %w", err)
		}
		for subject := range info.State.Subjects {
			if name, valid := backhaul.SiteOf(subject); valid && m.sites[name] == nil && m.site(name) != nil {
				m.sites[name].lost = true
			}
		}
		m.position = position{Stream: id, Seq: info.State.LastSeq}
	}
	consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: m.position.next(), AckPolicy: jetstream.AckNonePolicy,
		MemoryStorage: true, Replicas: 1, InactiveThreshold: 30 * time.Second,
	})
	if err != nil {
		return nil, nil, fmt.Errorf("read the stream: %w", err)
	}
	return stream, consumer, nil
}

// check is NATS's word that the consumer is there, and how many messages it has had for the hub in all.
type check struct {
	total uint64
	err   error
}

func checkOn(ctx context.Context, consumer jetstream.Consumer, interval time.Duration, checks chan<- check) {
	for ; ctx.Err() == nil; backhaul.Pause(ctx, interval) {
		asking, cancel := context.WithTimeout(ctx, askTimeout)
		info, err := consumer.Info(asking)
		cancel()
		result := check{err: err}
		if err == nil {
			result.total = info.Delivered.Consumer + info.NumPending
		}
		select {
		case checks <- result:
		case <-ctx.Done():
		}
	}
}
