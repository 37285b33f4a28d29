package uplink

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"siterelay/relay"
	"siterelay/relay/commands"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/tokens"
)

const (
	// maxRunningCommands bounds the hubs' commands that wait for the disk. Any more are refused.
	maxRunningCommands  = 32
	maxCommandNameBytes = 64
)

// commandRunner takes the commands that hubs carry, on one connection.
type commandRunner struct {
	*Uplink
	link    Link
	running errgroup.Group
}

func (u *Uplink) newCommandRunner(link Link) *commandRunner {
	runner := &commandRunner{Uplink: u, link: link}
	runner.running.SetLimit(maxRunningCommands)
	return runner
}

// wait returns once every command has been answered.
func (c *commandRunner) wait() { _ = c.running.Wait() } // Each has put its failure in its answer.

func (u *Uplink) newTicket() backhaul.Ticket {
	r := u.options.Relay
	return backhaul.Ticket{Epoch: r.Head().Epoch, Uptime: time.Since(u.started).Milliseconds(), Time: r.Now().UnixMilli()}
}

// timeLeft gives how much longer a ticket of this gateway is good.
func (u *Uplink) timeLeft(ticket backhaul.Ticket) time.Duration {
	now := u.newTicket()
	age := max(now.Uptime-ticket.Uptime, now.Time-ticket.Time)
	return backhaul.TicketLife - time.Duration(min(age, backhaul.TicketLife.Milliseconds()))*time.Millisecond
}

// take never waits. It is silent about another gateway's ticket, so that the hub hears that one's answer.
func (c *commandRunner) take(ctx context.Context, order *nats.Msg, command *backhaul.Command) {
	if command == nil || command.Ticket.Epoch != c.options.Relay.Head().Epoch {
		return
	}
	started := c.running.TryGo(func() error {
		c.reply(c.link, order, c.runCommand(ctx, *command))
		return nil
	})
	if !started {
		c.reply(c.link, order, backhaul.Outcome{Code: commands.RateLimited, Message: "too many commands are waiting at the site: send it again"})
	}
}

func (u *Uplink) runCommand(ctx context.Context, sent backhaul.Command) backhaul.Outcome {
	withinLimits := len(sent.Address) <= maxAddressBytes && len(sent.Name) <= maxCommandNameBytes
	if !withinLimits || tokens.CheckName(sent.Actor) != nil || sent.Check() != nil {
		return backhaul.Outcome{Code: commands.Invalid, Message: "the hub's request is malformed"}
	}
	command := commands.Command{
		Actor: sent.Actor,
		Site:  u.options.Site,
		ID:    sent.ID,
		Name:  sent.Name,
		Args:  sent.Args,
	}
	if !strings.HasSuffix(command.Actor, tokens.HubSuffix) {
		command.Actor = tokens.AtHub(command.Actor)
	}
	// A limit to sites that leaves this one out gives a scope that may do nothing.
	asked, _ := sent.AtSite(u.options.Site)
	command.Scope = asked.CappedAt(u.options.MaxRole)

	outcome := u.outcomeOf(ctx, sent.Ticket, command)
	if needed := commands.RoleFor(sent.Name); outcome.Code == commands.Forbidden && !u.options.MaxRole.Includes(needed) {
		outcome.Message = "this takes the " + string(needed) + " role, and the site's max_role lets the hub's users be " + string(u.options.MaxRole) + "s at most"
	}
	u.options.Log.Info("command from the hub", "audit", true, "actor", command.Actor, "role", command.Scope.Role, "address", sent.Address,
		"command", sent.Name, "outcome", outcome.Word())
	return outcome
}

func (u *Uplink) outcomeOf(ctx context.Context, ticket backhaul.Ticket, command commands.Command) backhaul.Outcome {
	left := u.timeLeft(ticket)
	if left <= 0 {
		return backhaul.Outcome{Code: commands.Unavailable, Message: "it reached the site too late, so it was not run: send it again"}
	}
	ctx, cancel := context.WithTimeout(ctx, left)
	defer cancel()
	seq, err := u.options.Relay.Command(ctx, command)
	refusal, refused := errors.AsType[*commands.Refusal](err)
	switch {
	case err == nil:
		return backhaul.Outcome{Done: true, Seq: seq}
	case refused:
		return backhaul.Outcome{Code: refusal.Code, Message: refusal.Message}
	case errors.Is(err, relay.ErrStillStoring):
		return backhaul.Outcome{Code: commands.OutcomeUnknown, Message: "the site's disk is slow, so it is not known yet whether this was done"}
	}
	return backhaul.Outcome{Code: commands.Unavailable, Message: "the site's gateway cannot store anything just now"}
}
