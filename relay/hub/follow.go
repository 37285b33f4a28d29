package hub

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

const (
	// pullBytes bounds what NATS has sent and the hub has not yet taken.
	pullBytes = 2 << 20
	// maxBatch is the most messages in one commit.
	maxBatch = 128
	// behindAfter is how far the hub may trail the stream before it says so.
	behindAfter = 3 * time.Second
)

var errLost = errors.New("messages from the stream were lost on the way")

type heard struct {
	site string
	backhaul.Beat
}

func (h *Hub) use(ctx context.Context, conn *nats.Conn) error {
	h.conn.Store(conn)
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	beats, err := conn.Subscribe(h.subjects.Beat("*"), h.receiveBeat)
	if err != nil {
		return err
	}
	_ = beats.SetPendingLimits(2*maxSites, 8<<20) // fails only on a closed connection
	// Guests depend on the connection alone, so that they stay while the stream is away.
	var voucher sync.WaitGroup
	defer voucher.Wait()
	voucher.Go(func() {
		for ; ctx.Err() == nil; backhaul.Pause(ctx, vouchInterval) {
			h.vouch()
		}
	})
	for ; ctx.Err() == nil; backhaul.Pause(ctx, 250*time.Millisecond) {
		if !conn.IsConnected() {
			h.show(noNATS)
		} else if err := h.follow(ctx, js); ctx.Err() == nil {
			// Without a connection, its loss is the cause, and has been logged.
			if conn.IsConnected() {
				h.failed(err)
			}
			if errors.Is(err, relay.ErrUnavailable) {
				h.show(catchingUp) // the relay has its own notice about the disk
			} else {
				h.show(noNATS)
			}
			backhaul.Pause(ctx, 500*time.Millisecond)
		}
	}
	h.show(noNATS)
	return nil
}

// receiveBeat drops a beat that would have to wait, since it would then prove nothing.
func (h *Hub) receiveBeat(message *nats.Msg) {
	site, valid := backhaul.SiteOf(message.Subject)
	beat := heard{site: site}
	if !valid || !backhaul.Decode(message.Data, &beat.Beat) || !validCursor(beat.Head) || len(beat.Grants) > backhaul.MaxGrants {
		h.counts.invalid.Add(1)
		return
	}
	for _, grant := range beat.Grants {
		if h.ownsGrant(grant) {
			h.grants.note(site, grant, "")
		}
	}
	beat.Grants, beat.Version, beat.Trouble = nil, clip(beat.Version, 64), clip(beat.Trouble, 300)
	if beat.MaxRole = tokens.Role(clip(string(beat.MaxRole), 16)); h.following.Load() {
		select {
		case h.beats <- beat:
		default:
		}
	}
}

// follower is the hub on one consumer.
type follower struct {
	*Hub
	stream   jetstream.Stream
	messages chan jetstream.Msg
	// taken counts this consumer's messages, and owed is how many NATS had at a check, at owedAt.
	taken, owed     uint64
	owedAt, takenAt time.Time
	checkedAt       time.Time
}

// follow reads the stream until something goes wrong.
func (h *Hub) follow(ctx context.Context, js jetstream.JetStream) error {
	if h.mirror == nil {
		h.mirror = loadMirror(h.options)
	}
	stream, consumer, err := h.attach(ctx, js)
	if err != nil {
		return err
	}
	var checker sync.WaitGroup
	defer checker.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f := &follower{Hub: h, stream: stream, messages: make(chan jetstream.Msg, maxBatch), takenAt: time.Now()}
	consuming, err := consumer.Consume(func(message jetstream.Msg) {
		select {
		case f.messages <- message:
		case <-ctx.Done():
		}
	}, jetstream.PullMaxBytes(pullBytes))
	if err != nil {
		return err
	}
	defer consuming.Stop()
	checks := make(chan check)
	checker.Go(func() { checkOn(ctx, consumer, min(500*time.Millisecond, h.options.SiteSilence/10), checks) })
	h.following.Store(true)
	defer h.following.Store(false)
	h.tell(h.subjects.All(), backhaul.Order{Type: backhaul.Ping})
	for err == nil {
		select {
		case message := <-f.messages:
			err = f.round(nil, message)
		case beat := <-h.beats:
			err = f.round(&beat, nil)
		case result := <-checks:
			err = f.checked(result)
		case request := <-h.forgets:
			err = f.forget(ctx, request)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

type arrival struct {
	site *site
	entry
}

// round commits a beat or a message with all others that are waiting.
func (f *follower) round(beat *heard, message jetstream.Msg) (err error) {
	concerned := map[string]*site{}
	if beat != nil {
		f.hear(*beat, concerned)
	}
	for range len(f.beats) {
		f.hear(<-f.beats, concerned)
	}
	var arrivals []arrival
	for size, waiting := 0, len(f.messages); message != nil && err == nil; waiting-- {
		arrivals, err = f.read(message, arrivals)
		if size, message = size+len(message.Data()), nil; waiting > 0 && size < pullBytes/2 {
			message = <-f.messages
		}
	}
	return errors.Join(err, f.commit(arrivals, concerned))
}

func (f *follower) hear(beat heard, concerned map[string]*site) {
	s := f.mirror.site(beat.site)
	if s == nil {
		f.complain(beat.site, fmt.Errorf("the hub already has %d sites", maxSites))
		return
	}
	// If the earlier gateway is still there, it answers too.
	if concerned[s.name] = s; s.hear(beat.Beat, f.mirror.now, f.options.SiteSilence) {
		f.tell(f.subjects.To(s.name), backhaul.Order{Type: backhaul.Ping})
	}
}

func (f *follower) read(message jetstream.Msg, arrivals []arrival) ([]arrival, error) {
	meta, err := message.Metadata()
	if err != nil || meta.Sequence.Consumer != f.taken+1 {
		return arrivals, errLost
	}
	f.taken, f.takenAt, f.mirror.position.Seq = f.taken+1, time.Now(), meta.Sequence.Stream
	name, valid := backhaul.SiteOf(message.Subject())
	e, err := parseEntry(name, message.Data())
	if !valid || err != nil || f.mirror.site(name) == nil {
		f.counts.invalid.Add(1)
		f.complain(name, errMalformed)
		return arrivals, nil //nolint:nilerr // one site's fault must not stop the others
	}
	return append(arrivals, arrival{f.mirror.site(name), e}), nil
}

// commit applies what arrived and settles the sites concerned. With nothing to change, it touches no disk.
func (f *follower) commit(arrivals []arrival, concerned map[string]*site) error {
	m := f.mirror
	var unsettled []*site
	for _, a := range arrivals {
		concerned[a.site.name] = a.site
	}
	for _, name := range slices.Sorted(maps.Keys(concerned)) {
		if _, news := m.verdict(concerned[name]); news || len(arrivals) > 0 {
			unsettled = append(unsettled, concerned[name])
		}
	}
	if len(unsettled) > 0 {
		err := f.store(func(stage relay.Stage) {
			for _, a := range arrivals {
				f.counts.taken[m.take(stage, a.site, a.entry)].Add(1)
			}
			for _, s := range unsettled {
				m.settle(stage, s)
			}
		})
		if err != nil {
			return err
		}
	}
	// A hub that is catching up may find the snapshot that it wants further on.
	for _, s := range concerned {
		if f.up.Load() {
			f.instruct(s)
		}
	}
	return nil
}

func (f *follower) store(change func(relay.Stage)) error {
	err := f.options.Relay.Mirror(func(stage relay.Stage) {
		change(stage)
		stage.Checkpoint(streamCheckpoint, backhaul.Encode(f.mirror.position))
	})
	if err != nil {
		f.mirror = nil
	}
	return err
}

func (f *follower) instruct(s *site) {
	order := s.order(f.mirror.now, f.options.SiteSilence)
	switch order {
	case "":
		return
	case backhaul.Resync:
		f.counts.resyncs.Add(1)
		f.options.Log.Info("asking for a snapshot", "site", s.name)
	case backhaul.Rival:
		f.tell(f.subjects.To(s.name), backhaul.Order{Type: backhaul.Ping})
	}
	f.tell(f.subjects.To(s.name), backhaul.Order{Type: order})
}

// checked moves the mirror's clock on, if the hub has kept up since the last check.
func (f *follower) checked(result check) error {
	if result.err != nil {
		return fmt.Errorf("check the stream: %w", result.err)
	}
	now, last := time.Now(), f.checkedAt
	f.checkedAt = now
	// Being level means having all that NATS had at the check before, or at this one.
	level := f.taken >= result.total || !last.IsZero() && f.taken >= f.owed
	if level || last.IsZero() {
		f.owed, f.owedAt = result.total, now
	}
	switch {
	case level:
		f.show("")
	case now.Sub(f.owedAt) < behindAfter:
		return nil
	case now.Sub(f.takenAt) >= behindAfter && len(f.messages) == 0:
		return errLost
	default:
		f.show(catchingUp)
		return nil
	}
	// A hub that was itself held up has not heard what the sites said meanwhile.
	if !last.IsZero() {
		f.mirror.now += min(now.Sub(last), f.options.SiteSilence/5)
	}
	concerned := maps.Clone(f.mirror.sites)
	for range len(f.beats) {
		f.hear(<-f.beats, concerned)
	}
	return f.commit(nil, concerned)
}
