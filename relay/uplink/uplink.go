// Package uplink sends a gateway's log to a NATS JetStream stream, and lets a hub's users in.
// The log is the outbox, so an outage costs no memory and the gateway works on without NATS.
package uplink

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

// Access is how to reach NATS.
type Access = backhaul.Access

// Options sets up an Uplink. Relay, Site and Access.URL are required.
type Options struct {
	Relay   *relay.Relay
	Site    string
	Version string
	Access  Access
	// MaxRole caps the role of a hub's user. Empty is viewer.
	MaxRole tokens.Role
	// Admit answers a hub user's offer. Nil admits nobody.
	Admit func(context.Context, Guest) (Visit, error)
	Log   *slog.Logger
}

// Uplink is safe for concurrent use.
type Uplink struct {
	options  Options
	subjects backhaul.Subjects
	host     string
	health   health
	visits   visits

	// refused is set while the server answers that it cannot store.
	refused atomic.Bool
	// acked is the last event that the stream has acknowledged.
	acked atomic.Int64
	// pinged and resync each hold one request: more of them while it waits ask for nothing new.
	pinged, resync chan struct{}

	// The rest is the sending goroutine's own. opening is the type of Entry that is owed before any more events.
	opening string
	// following is set once the stream holds this epoch's start or a snapshot.
	following bool
	saved     int64
	// covered is what the last coverage that was sent stood for.
	covered coverageVersion
}

const checkpointName = "uplink"

// place is the stored cursor. It holds only for the site and stream that it was taken in.
type place struct {
	event.Cursor
	Subject string `json:"subject"`
}

// New reads the stored cursor. Nothing is sent until Run.
func New(options Options) *Uplink {
	options.MaxRole = cmp.Or(options.MaxRole, tokens.Viewer)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	u := &Uplink{
		options: options, subjects: options.Access.Subjects(), host: hostOf(options.Relay.Dir()),
		health: health{relay: options.Relay, log: options.Log},
		pinged: make(chan struct{}, 1), resync: make(chan struct{}, 1), opening: backhaul.Snapshot, saved: -1,
	}
	var stored place
	if json.Unmarshal(options.Relay.Checkpoint(checkpointName), &stored) == nil &&
		stored.Subject == u.subjects.Log(options.Site) && options.Relay.Resumable(stored.Cursor) == nil {
		u.opening, u.saved = backhaul.Start, stored.Seq
		u.acked.Store(stored.Seq)
	}
	return u
}

// Up reports whether NATS is connected and took the last message.
func (u *Uplink) Up() bool { return u.health.isUp() }

// Backlog is how many events the stream has yet to acknowledge.
func (u *Uplink) Backlog() int64 { return max(0, u.options.Relay.Head().Seq-u.acked.Load()) }

// Run keeps the uplink going until ctx ends.
func (u *Uplink) Run(ctx context.Context) {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	watcher.Go(func() { u.watch(ctx) })
	u.options.Access.Keep(ctx, u.use, u.health.failed,
		nats.Name("siterelay "+u.options.Site), nats.CustomInboxPrefix(u.subjects.Inbox(u.options.Site)),
		nats.ConnectHandler(u.connected), nats.ReconnectHandler(u.connected))
}

func (u *Uplink) connected(*nats.Conn) {
	u.health.connected()
	signal(u.pinged)
}

// watch does what time alone brings about, with or without a connection.
func (u *Uplink) watch(ctx context.Context) {
	for ctx.Err() == nil {
		backhaul.Pause(ctx, time.Second)
		u.visits.expire()
		u.health.show()
	}
}

func (u *Uplink) use(ctx context.Context, conn *nats.Conn) error {
	stream, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	orders := make(chan *nats.Msg, 64)
	for _, subject := range []string{u.subjects.To(u.options.Site), u.subjects.All()} {
		if _, err := conn.ChanSubscribe(subject, orders); err != nil {
			return err
		}
	}
	u.Serve(ctx, natsLink{conn, stream}, orders)
	return nil
}

// Serve is Run on one connection.
func (u *Uplink) Serve(ctx context.Context, conn Link, orders <-chan *nats.Msg) {
	var workers sync.WaitGroup
	workers.Go(func() { u.obey(ctx, conn, orders) })
	workers.Go(func() { u.beatOn(ctx, conn) })
	u.send(ctx, conn)
	workers.Wait()
	u.save()
}

// maxAnswering bounds the offers that are being answered at once.
const maxAnswering = 16

func (u *Uplink) obey(ctx context.Context, conn Link, orders <-chan *nats.Msg) {
	var answering sync.WaitGroup
	defer answering.Wait()
	turns := make(chan struct{}, maxAnswering)
	for {
		var message *nats.Msg
		select {
		case message = <-orders:
		case <-ctx.Done():
			return
		}
		var order backhaul.Order
		if !backhaul.Decode(message.Data, &order) {
			continue
		}
		switch order.Type {
		case backhaul.Ping:
			signal(u.pinged)
		case backhaul.Resync:
			signal(u.resync)
		case backhaul.Rival:
			u.health.rivalled(u.options.Site)
		case backhaul.Renew:
			u.visits.renew(order.Grants)
		case backhaul.Revoke:
			u.visits.revoke(order.Grants)
		case backhaul.Connect:
			select {
			case turns <- struct{}{}:
				answering.Go(func() { u.reply(conn, message, u.admit(ctx, order.Guest)); <-turns })
			default:
				u.reply(conn, message, backhaul.Answer{Error: "too many are connecting at once"})
			}
		}
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
