package hub

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// A site that is down cannot give a new hub a snapshot, so the hub recalls its last state from the stream.
// That is only ever shown masked, and gives no cursor: the site is asked for the truth when it returns.

// recollection is what the stream holds of a site.
type recollection struct {
	site *site
	*pages
	err error
}

// recallNext begins on a site that needs it, one at a time.
func (f *follower) recallNext(ctx context.Context) {
	m := f.mirror
	for _, s := range m.sites {
		if f.recalling || !f.level {
			return
		}
		if f.recalling = s.blank() && !s.recalled && m.now >= max(s.heardAt+f.options.SiteSilence/3, s.nextRecall); f.recalling {
			f.workers.Go(func() {
				held, err := f.recall(ctx, s.name)
				select {
				case f.recollections <- recollection{s, held, err}:
				case <-ctx.Done():
				}
			})
		}
	}
}

func (s *site) blank() bool { return s.Epoch == "" && len(s.sizes) == 0 }

// recall folds a site's messages: its last whole snapshot, if the stream still has one, and the events since.
func (f *follower) recall(ctx context.Context, name string) (*pages, error) {
	asking, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	consumer, err := f.stream.CreateConsumer(asking, jetstream.ConsumerConfig{
		FilterSubject: f.subjects.Log(name), AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: 10 * time.Second,
	})
	if err != nil {
		return nil, err
	}
	messages, err := consumer.Messages(jetstream.PullMaxBytes(pullBytes))
	if err != nil {
		return nil, err
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	held, snapshot := &pages{}, &pages{}
	for range consumer.CachedInfo().NumPending {
		message, err := messages.Next(jetstream.NextMaxWait(askTimeout))
		if err != nil {
			return nil, err
		}
		switch e, err := parseEntry(name, message.Data()); {
		case err != nil:
		case e.Type == backhaul.Events:
			held.add(e.changes)
		case e.Type == backhaul.Snapshot:
			if e.Page == 0 {
				snapshot = &pages{}
			}
			if snapshot.add(e.changes); e.Done {
				held, snapshot = snapshot, &pages{}
			}
		}
		if !f.options.fits(held.devices, held.bytes) || !f.options.fits(snapshot.devices, snapshot.bytes) {
			return &pages{}, nil
		}
	}
	return held, nil
}

func (f *follower) recalled(r recollection) error {
	s, m := r.site, f.mirror
	f.recalling, s.recalled, s.nextRecall = false, r.err == nil, m.now+f.options.SiteSilence
	if r.err != nil {
		f.options.Log.Warn("cannot read a silent site's last state from the stream", "site", s.name, "error", r.err)
	} else if m.sites[s.name] == s && s.blank() {
		return f.store(func(stage relay.Stage) {
			for _, entity := range slices.Sorted(maps.Keys(r.changes)) {
				last := r.changes[entity]
				change := event.Event{Type: last.Type, Entity: entity, Data: last.Data}
				if change.Type == event.DeviceStatus {
					change.Data, change.Hub, change.SiteAt = present(last.Data, s.shown), true, last.At
				}
				s.put(stage, change)
			}
		})
	}
	return nil
}
