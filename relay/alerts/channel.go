package alerts

import (
	"context"
	"errors"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/relay/event"
)

// breather keeps a storm of events from costing a pass over every subject for each of them.
const breather = 100 * time.Millisecond

func (c Channel) key() string   { return "alert/" + strings.ToLower(c.Name) }
func (c Channel) label() string { return "alert " + c.Name }

// announced is all that a channel stores of a device. The rest comes from current state at each start,
// so a channel writes only when it has spoken.
type announced struct {
	State devices.State `json:"state"`
	Name  string        `json:"name"`
	// Actions is what people were asked to do. It is nil where that is not known.
	Actions []string `json:"actions"`
}

type channelWorker struct {
	checkpoint
	judge
	site, link string
	seq        int64
}

func (a *Alerter) newChannelWorker(o Options, channel Channel) *channelWorker {
	w := &channelWorker{
		checkpoint: checkpoint{Alerter: a, key: channel.key()},
		judge:      judge{Channel: channel, subjects: map[string]*subject{}},
		site:       o.Site, link: o.DashboardURL,
	}
	var told map[string]announced
	if !w.load(&told) {
		w.saved = []byte("{}")
	}
	for entity, was := range told {
		w.subjects[entity] = &subject{
			told: was.State, latest: change{event.Device{Name: was.Name}, event.Event{Entity: entity}},
			reasons: reasonLog{said: was.Actions, heard: was.Actions, unsure: was.Actions == nil},
		}
	}
	w.resync()
	return w
}

func (w *channelWorker) store() bool {
	told := map[string]announced{}
	for entity, s := range w.subjects {
		if s.told == "" {
			continue
		}
		was := announced{State: s.told, Name: s.latest.title()}
		if !s.reasons.unsure {
			was.Actions = append([]string{}, s.reasons.said...)
		}
		told[entity] = was
	}
	return w.save(told)
}

// resync takes the current state in place of the events that led to it.
func (w *channelWorker) resync() {
	changes, seq := w.current()
	now, exists := time.Now(), map[string]bool{}
	for _, c := range changes {
		exists[c.event.Entity] = true
		w.observe(c, now)
	}
	for entity, s := range w.subjects {
		if !exists[entity] {
			gone := removal(entity, s.latest.title())
			gone.ID = "" // The title names its site already.
			w.observe(gone, now)
		}
	}
	w.seq = seq
}

func (w *channelWorker) catchUp(ctx context.Context) {
	for head := w.relay.Head().Seq; w.seq < head && ctx.Err() == nil; {
		records, _ := w.relay.After(w.seq, batchEvents, batchBytes) // Whatever went wrong, current state will do.
		if len(records) == 0 {
			w.resync()
			return
		}
		for _, c := range changesIn(records) {
			w.observe(c, time.Now())
		}
		w.seq = records[len(records)-1].Seq
	}
}

func (w *channelWorker) run(ctx context.Context) {
	defer w.forget(w.key)
	defer w.store()
	var retryAt time.Time
	for failures, stored := 0, true; pause(ctx, breather); {
		changed := w.relay.Changed()
		// First, since the list holds only with all the events before it.
		w.unconfirmed = w.relay.Unconfirmed().IDs
		w.catchUp(ctx)
		at, waiting := w.next(time.Now())
		wait := max(time.Until(at), time.Until(retryAt))
		if !waiting || wait > 0 {
			stored = stored || w.store()
			var timer <-chan time.Time
			if waiting {
				timer = time.After(wait)
			}
			select {
			case <-changed:
			case <-timer:
			case <-ctx.Done():
			}
			continue
		}
		findings := w.due(time.Now())
		message := compose(w.site, w.link, findings, time.Now())
		err := attempt(ctx, func(ctx context.Context) error { return w.send(ctx, w.client, message) })
		if w.record(w.key, w.label(), err); err != nil && !errors.Is(err, errPartly) {
			failures++
			retryAt, w.down = time.Now().Add(backoff(failures, err)), true
			continue
		}
		w.sent(findings, time.Now())
		failures, stored = 0, w.store()
	}
}
