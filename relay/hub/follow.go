package hub

import (
	"context"
	"errors"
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
	// at is when it arrived, on the wall clock.
	at int64
	// late is set if it may have waited on the way, so that its arrival says nothing of when it was sent.
	late bool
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
	beat := heard{site: site, at: h.options.Relay.Now().UnixMilli()}
	beat.late = beat.at-h.awakeAt.Load() > clockTolerance
	if !valid || !backhaul.Decode(message.Data, &beat.Beat) || !validCursor(beat.Head) || len(beat.Grants) > backhaul.MaxGrants ||
		!validTime(beat.Time) || len(beat.Host) > maxEpoch || len(beat.Notices) > backhaul.MaxNotices {
		h.counts.invalid.Add(1)
		return
	}
	for _, grant := range beat.Grants {
		if h.ownsGrant(grant) {
			h.grants.note(site, grant, "")
		}
	}
	beat.Grants, beat.Version, beat.Trouble = nil, clip(beat.Version, 64), clip(beat.Trouble, 300)
	beat.MaxRole = tokens.Role(clip(string(beat.MaxRole), 16))
	for i, notice := range beat.Notices {
		beat.Notices[i] = backhaul.Notice{Code: clip(notice.Code, 64), Message: clip(notice.Message, backhaul.MaxNoticeBytes)}
	}
	if len(beat.Notices) == 0 {
		beat.Notices = nil
	}
	if h.following.Load() {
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
	// reread is the position at which the hub attached. Before it, only the messages that were held are new.
	reread position
	// level is set while the hub keeps up with the stream.
	level bool

	workers       sync.WaitGroup
	recalling     bool
	recollections chan recollection
}

func (h *Hub) newFollower(stream jetstream.Stream) *follower {
	f := &follower{Hub: h, stream: stream, messages: make(chan jetstream.Msg, maxBatch), takenAt: time.Now(), recollections: make(chan recollection)}
	f.reread = h.mirror.position
	h.awakeAt.Store(h.mirror.wall())
	for name := range f.reread.Held {
		if s := h.mirror.sites[name]; s != nil {
			s.newcomer = nil
		}
	}
	return f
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
	f := h.newFollower(stream)
	defer f.workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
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
	f.workers.Go(func() { checkOn(ctx, consumer, min(500*time.Millisecond, h.options.SiteSilence/10), checks) })
	h.following.Store(true)
	defer h.following.Store(false)
	for err == nil {
		select {
		case message := <-f.messages:
			err = f.round(nil, message)
		case beat := <-h.beats:
			err = f.round(&beat, nil)
		case result := <-checks:
			if err = f.checked(result); err == nil {
				f.recallNext(ctx)
			}
		case result := <-f.recollections:
			err = f.recalled(result)
		case request := <-h.forgets:
			err = f.forget(ctx, request)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}
