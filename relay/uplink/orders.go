package uplink

import (
	"context"
	"strings"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"siterelay/relay/internal/backhaul"
)

// maxAdmitting bounds the offers that are being answered at once. Any more are refused.
const maxAdmitting = 16

// handleOrders drops an order that is malformed or of an unknown type.
func (u *Uplink) handleOrders(ctx context.Context, link Link, orders <-chan *nats.Msg) {
	var admitting errgroup.Group
	admitting.SetLimit(maxAdmitting)
	defer func() { _ = admitting.Wait() }() // Each has put its failure in its answer.
	runner := u.newCommandRunner(link)
	defer runner.wait()
	for {
		var message *nats.Msg
		select {
		case message = <-orders:
		case <-ctx.Done():
			return
		}
		order, err := backhaul.Parse[backhaul.Order](message.Data)
		if err != nil {
			continue
		}
		switch order.Type {
		case backhaul.OrderPing:
			u.requestBeat()
		case backhaul.OrderResync:
			u.follower.RequestSnapshot()
		case backhaul.OrderDuplicate:
			u.health.duplicateReported(u.options.Site)
		case backhaul.OrderRenew:
			u.grants.renew(order.Grants)
		case backhaul.OrderRevoke:
			u.grants.revoke(order.Grants)
		case backhaul.OrderTicket:
			u.reply(link, message, u.newTicket())
		case backhaul.OrderCommand:
			runner.take(ctx, message, order.Command)
		case backhaul.OrderConfig:
			u.handleConfig(link, message, order.Config)
		case backhaul.OrderConnect, backhaul.OrderConnectGroups:
			started := admitting.TryGo(func() error {
				u.reply(link, message, u.admit(ctx, order.Guest))
				return nil
			})
			if !started {
				u.reply(link, message, backhaul.Answer{Error: "too many are connecting at once"})
			}
		}
	}
}

func (u *Uplink) handleConfig(link Link, message *nats.Msg, order *backhaul.ConfigOrder) {
	if u.config == nil {
		return
	}
	if piece := u.config.Handle(order); piece != nil {
		u.reply(link, message, piece)
	}
}

// reply publishes only on this site's own reply subjects, whatever the order asks for.
func (u *Uplink) reply(link Link, order *nats.Msg, answer any) {
	if strings.HasPrefix(order.Reply, u.subjects.Reply(u.options.Site)) {
		_ = link.Publish(order.Reply, backhaul.Encode(answer)) // If it is lost the hub times out, and so does the peer.
	}
}
