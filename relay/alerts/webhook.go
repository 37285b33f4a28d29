package alerts

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/escape"
	"siterelay/relay/event"
)

// idleSave is how long a cursor that passed nothing worth sending may go unsaved.
const idleSave = 30 * time.Second

// notRead stands in hookState.Told for a device that is unknown only because it is new.
const notRead devices.State = "not_read"

func (w Webhook) key() string {
	return fmt.Sprintf("webhook/%.8x", sha256.Sum256([]byte(cmp.Or(w.Name, w.URL))))
}

func (w Webhook) label() string {
	if u, err := url.Parse(w.URL); w.Name == "" && err == nil {
		return "webhook " + u.Host
	}
	return "webhook " + w.Name
}

// hookMessage is a request's body.
type hookMessage struct {
	Type  string        `json:"type"`
	Site  string        `json:"site"`
	From  devices.State `json:"from,omitempty"`
	To    devices.State `json:"to,omitempty"`
	Event *event.Event  `json:"event,omitempty"`
	// After is the last position before a gap.
	After *int64 `json:"after,omitempty"`
}

func (w Webhook) post(ctx context.Context, client *http.Client, id string, message hookMessage) error {
	body, err := event.Marshal(message)
	if err != nil {
		return err
	}
	body = escape.JSON(body)
	now := time.Now()
	header := http.Header{"Content-Type": {"application/json"}, "Webhook-Id": {id}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}}
	if w.Secret != "" {
		signature, err := w.sign(id, now, body)
		if err != nil {
			return fmt.Errorf("sign: %w", err)
		}
		header.Set("Webhook-Signature", signature)
	}
	return request(ctx, client, http.MethodPost, w.URL, header, body)
}

func (w Webhook) sign(id string, at time.Time, body []byte) (string, error) {
	signer, err := standardwebhooks.NewWebhookRaw([]byte(w.Secret))
	if strings.HasPrefix(w.Secret, "whsec_") {
		signer, err = standardwebhooks.NewWebhook(w.Secret)
	}
	if err != nil {
		return "", err
	}
	return signer.Sign(id, at, body)
}

// hookState is stored in the same database as the log, so a restore rewinds both together.
type hookState struct {
	Seq int64 `json:"seq"`
	// Told is the state that the receiver last heard, by entity. Online is left out, to keep it small.
	Told map[string]devices.State `json:"told"`
	// Reasons has an entry for each entity in trouble, unless an older gateway told the receiver of it.
	Reasons map[string]hookReasons `json:"reasons"`
	// Withheld has each end of a maintenance that shows a stored reading as online, until the device is heard from.
	Withheld map[string]event.Event `json:"withheld"`
	// Gap is the id of an alerts.gap that has yet to be delivered.
	Gap string `json:"gap,omitempty"`
}

type hookWorker struct {
	checkpoint
	site    string
	hook    Webhook
	state   hookState
	savedAt time.Time
	// delivered is set while a delivery is not yet on disk.
	delivered bool
}

// newHookWorker starts a new receiver at the head of the log: it is owed no history.
func (a *Alerter) newHookWorker(site string, hook Webhook) *hookWorker {
	w := &hookWorker{checkpoint: checkpoint{Alerter: a, key: hook.key()}, site: site, hook: hook}
	w.state = hookState{Told: map[string]devices.State{}, Reasons: map[string]hookReasons{}, Withheld: map[string]event.Event{}}
	if w.load(&w.state) {
		return w
	}
	changes, seq := a.current()
	w.state.Seq = seq
	for _, c := range changes {
		if c.unread() {
			w.state.Told[c.event.Entity] = notRead
		} else if c.State != devices.Online && !c.excused() {
			w.state.Told[c.event.Entity] = c.State
			w.state.Reasons[c.event.Entity] = reasonsOf(c)
		}
	}
	w.store()
	return w
}

func (w *hookWorker) store() {
	w.delivered = !w.save(w.state) && w.delivered
	w.savedAt = time.Now()
}

func (w *hookWorker) run(ctx context.Context) {
	defer w.forget(w.key)
	defer w.store()
	var saveLater <-chan time.Time
	for ctx.Err() == nil {
		changed := w.relay.Changed()
		if w.state.Seq != w.relay.Head().Seq {
			w.advance(ctx)
			if saveLater == nil {
				saveLater = time.After(idleSave)
			}
			continue
		}
		w.release(ctx)
		if w.delivered {
			w.store()
		}
		select {
		case <-changed:
		case <-saveLater:
			saveLater = nil
			w.store()
		case <-ctx.Done():
		}
	}
}

func (w *hookWorker) advance(ctx context.Context) {
	records, err := w.relay.After(w.state.Seq, batchEvents, batchBytes)
	if errors.Is(err, relay.ErrTrimmed) {
		w.bridgeGap(ctx)
		return
	}
	if len(records) == 0 {
		pause(ctx, readRetry)
		return
	}
	for _, c := range changesIn(records) {
		if !w.tell(ctx, c) {
			return
		}
		w.state.Seq = c.event.Seq
	}
	w.state.Seq = records[len(records)-1].Seq
}

// bridgeGap says that events are lost, then sends whatever differs from what the receiver last heard.
func (w *hookWorker) bridgeGap(ctx context.Context) {
	if w.state.Gap == "" {
		w.state.Gap = fmt.Sprintf("gap-%s-%d", w.relay.Head().Epoch, w.state.Seq)
		w.store()
	}
	if !w.deliver(ctx, w.state.Gap, hookMessage{Type: "alerts.gap", Site: w.site, After: &w.state.Seq}) {
		return
	}
	changes, seq := w.current()
	exists := map[string]bool{}
	for _, c := range changes {
		exists[c.event.Entity] = true
		if c.event.Seq > w.state.Seq && !w.tell(ctx, c) {
			return
		}
	}
	for _, entity := range slices.Sorted(maps.Keys(w.state.Told)) {
		gone := removal(entity, "")
		gone.event.ID, gone.event.Seq, gone.event.At = w.state.Gap+"-"+entity, seq, time.Now().UnixMilli()
		if !exists[entity] && !w.tell(ctx, gone) {
			return
		}
	}
	w.state.Seq, w.state.Gap = seq, ""
}

// deliver retries until the receiver takes the message, or ctx ends.
func (w *hookWorker) deliver(ctx context.Context, id string, message hookMessage) bool {
	for failures := 1; ctx.Err() == nil; failures++ {
		// A crash in a long backlog then repeats about a second of it.
		if w.delivered && (failures == 2 || time.Since(w.savedAt) > time.Second) {
			w.store()
		}
		err := attempt(ctx, func(ctx context.Context) error { return w.hook.post(ctx, w.client, id, message) })
		w.record(w.key, w.hook.label(), err)
		if err == nil {
			w.delivered = true
			return true
		}
		pause(ctx, backoff(failures, err))
	}
	return false
}
