// Package uplink connects a gateway to its hubs through NATS. The log is the outbox, so an outage costs no memory,
// and the gateway works on without NATS. Package backhaul has the messages.
//
// Start reading at Serve, which runs three loops on each connection:
//
//   - send.go follows the log into a JetStream stream, with the site's coverage (coverage.go).
//   - beat.go says every few seconds that the site is alive, and where its log ends.
//   - orders.go takes what hubs ask for, such as letting one of their users in (guests.go, grants.go)
//     or running their command (commands.go).
//
// At a site that has opted in, config.go takes config from the hub, and gives it the site's own to keep.
package uplink

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/internal/follow"
	"siterelay/relay/natsconn"
	"siterelay/relay/retry"
	"siterelay/relay/tokens"
)

// maxWaitingOrders bounds the orders that are yet to be read. NATS drops any more, and hubs repeat what matters.
const maxWaitingOrders = 64

// Options sets up an Uplink. Relay, Site and Access.URL are required.
type Options struct {
	Relay   *relay.Relay
	Site    string
	Version string
	Access  natsconn.Access
	// Zone gives the site's present time zone, by which a hub counts its days. Nil tells the hub none.
	Zone func() *time.Location
	// MaxRole caps the role of a hub's user. Empty is viewer.
	MaxRole tokens.Role
	// Admit answers a hub user's offer. Nil admits nobody.
	Admit func(context.Context, Guest) (Visit, error)
	// Config lets a hub send config and keep the site's own. It is nil unless the site has opted in.
	Config ConfigStore
	// WholeLog gives a new hub every event since the first, where it would get only the present state. The demo's hub so has a past.
	WholeLog bool
	Log      *slog.Logger
}

// Uplink is safe for concurrent use.
type Uplink struct {
	options  Options
	subjects backhaul.Subjects
	// host is the Host of every beat and entry.
	host    string
	started time.Time
	health  health
	grants  grantTable
	// follower's cursor is the last event that the stream has acknowledged.
	follower *follow.Follower
	// config is nil unless the site has opted in.
	config *ManagedConfig
	// storeRefused is set while the server answers that it cannot store.
	storeRefused atomic.Bool
	// beatWanted holds one request for an early beat.
	beatWanted chan struct{}

	// The rest belongs to the sender, and outlasts its connection.

	// startOwed is set from resuming a stored cursor until the stream has this epoch's start entry.
	startOwed bool
	// emptyStateOwed is set while the stream lacks the state before the first event, from which a whole log follows.
	emptyStateOwed bool
	// sentCoverage is the version of the last coverage that the stream has.
	sentCoverage coverageVersion
}

// New reads the stored cursor. Nothing is sent until Run.
func New(options Options) *Uplink {
	options.MaxRole = cmp.Or(options.MaxRole, tokens.Viewer)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	u := &Uplink{
		started:    time.Now(),
		options:    options,
		subjects:   backhaul.SubjectsOf(options.Access.StreamName()),
		host:       hostID(options.Relay.Dir()),
		health:     health{relay: options.Relay, log: options.Log, hasJoined: options.Access.Pin != ""},
		beatWanted: make(chan struct{}, 1),
	}
	u.follower, u.startOwed = newFollower(options.Relay, u.subjects.Log(options.Site), options.Access.Pin)
	if options.WholeLog && !u.startOwed {
		u.emptyStateOwed = u.follower.Resume(event.Cursor{Epoch: options.Relay.Head().Epoch})
	}
	if options.Config != nil {
		u.config = NewManagedConfig(ManagedConfigOptions{
			Store:   options.Config,
			Dir:     options.Relay.Dir(),
			Site:    options.Site,
			Epoch:   options.Relay.Head().Epoch,
			Changed: u.requestBeat,
			Log:     options.Log,
		})
	}
	return u
}

// Up reports whether NATS is connected and took the last message.
func (u *Uplink) Up() bool { return u.health.isUp() }

// Outage is the latest reason why the uplink is down. It is empty while it is up, and before its first failure.
func (u *Uplink) Outage() string { return u.health.outage() }

// Backlog is how many events the stream has yet to acknowledge.
func (u *Uplink) Backlog() int64 { return max(0, u.options.Relay.Head().Seq-u.follower.Seq()) }

// Run keeps the uplink going until ctx ends.
func (u *Uplink) Run(ctx context.Context) {
	var timers sync.WaitGroup
	defer timers.Wait()
	timers.Go(func() { u.runTimers(ctx) })
	u.options.Access.KeepConnected(ctx, u.serveNATS, u.health.connectionFailed,
		nats.Name("siterelay "+u.options.Site),
		nats.CustomInboxPrefix(u.subjects.Inbox(u.options.Site)),
		nats.ConnectHandler(u.onConnect),
		nats.ReconnectHandler(u.onConnect))
}

// runTimers does what must happen in time even with no connection.
func (u *Uplink) runTimers(ctx context.Context) {
	for ctx.Err() == nil {
		retry.Sleep(ctx, time.Second)
		u.grants.expire()
		u.health.updateNotice()
	}
}

func (u *Uplink) onConnect(*nats.Conn) {
	u.health.connected()
	u.requestBeat()
}

func (u *Uplink) serveNATS(ctx context.Context, conn *nats.Conn) error {
	stream, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	orders := make(chan *nats.Msg, maxWaitingOrders)
	for _, subject := range []string{u.subjects.To(u.options.Site), u.subjects.All()} {
		if _, err := conn.ChanSubscribe(subject, orders); err != nil {
			return err
		}
	}
	u.Serve(ctx, natsLink{conn, stream}, orders)
	return nil
}

// Serve works on one connection until ctx ends. Run calls it, and so may a simulation.
func (u *Uplink) Serve(ctx context.Context, link Link, orders <-chan *nats.Msg) {
	var loops sync.WaitGroup
	loops.Go(func() { u.sendLog(ctx, link) })
	loops.Go(func() { u.sendBeats(ctx, link) })
	loops.Go(func() { u.handleOrders(ctx, link, orders) })
	if u.config != nil {
		loops.Go(func() { u.config.Run(ctx) })
	}
	loops.Wait()
}
