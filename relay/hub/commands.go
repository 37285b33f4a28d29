package hub

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"siterelay/devices"
	"siterelay/relay/commands"
	"siterelay/relay/event"
	"siterelay/relay/hub/internal/tracker"
	"siterelay/relay/internal/backhaul"
	"siterelay/relay/retry"
	"siterelay/relay/tokens"
)

const (
	// ticketTimeout leaves the ticket's life room for the way back.
	ticketTimeout = 3 * time.Second
	// outcomeTimeout outlasts the ticket, so a command has not begun after the hub has given it up.
	outcomeTimeout = backhaul.TicketLife + time.Second
	// copyTimeout is how long a result waits for the command's event to reach the hub.
	copyTimeout = 2 * time.Second
	copyPoll    = 2 * time.Millisecond

	// The commands on their way are bounded, for each site and in all. One more is refused.
	maxCommandsPerSite = 16
	maxCommands        = 2048
)

// Command carries a command to the site that it names, which decides on it. It gives the seq of the hub's event that shows
// the effect, or 0 if that is slow to arrive. The error is a *commands.Refusal.
func (h *Hub) Command(ctx context.Context, command commands.Command) (seq int64, err error) {
	parsed, err := commands.Parse(command)
	if err != nil {
		return 0, err
	}
	site, entity := parsed.Site(), parsed.Entity()
	if site == "" {
		return 0, &commands.Refusal{Code: commands.Invalid, Message: "on a hub, a command must name its site: SITE:ID for a device or a room, or site for a whole one"}
	}
	status, found := h.Status(site)
	scope, allowed := backhaul.GuestScope(command.Scope, site)
	if !found || !allowed {
		return 0, &commands.Refusal{Code: commands.NotFound, Message: fmt.Sprintf("there is no site %.64q", site)}
	}
	outcome, epoch := h.carry(ctx, status, backhaul.Command{
		Actor:   tokens.AtHub(command.Actor),
		Scope:   scope,
		Address: command.Address,
		ID:      command.ID,
		Name:    command.Name,
		Args:    parsed.ArgsForSite(h.held(entity)),
	})
	h.options.Log.Info("command for a site", "audit", true, "actor", command.Actor, "address", command.Address, "site", site,
		"command", command.Name, "entity", tracker.Clip(entity, maxRefusalBytes), "outcome", outcome.Word())
	if !outcome.Done {
		return 0, &commands.Refusal{Code: outcome.Code, Message: outcome.Message}
	}
	if !h.awaitCopy(ctx, site, event.Cursor{Epoch: epoch, Seq: outcome.Seq}) {
		return 0, nil
	}
	return h.held(entity).Seq, nil
}

func (h *Hub) held(entity string) commands.Held {
	record, _ := h.relay.Latest(entity)
	latest, _ := record.Decode() // with no record, it is zero
	return commands.Held(latest)
}

// carry also gives the epoch of the gateway that it spoke to.
func (h *Hub) carry(ctx context.Context, status event.Site, command backhaul.Command) (outcome backhaul.Outcome, epoch string) {
	site := status.ID
	if refusal, refuses := refusalByStatus(status); refuses {
		return refusal, ""
	}
	if !h.carrying.add(site) {
		return backhaul.Outcome{Code: commands.RateLimited, Message: "too many commands are on their way to the site: send it again"}, ""
	}
	defer h.carrying.remove(site)

	ticket, err := ask[backhaul.Ticket](ctx, h, site, backhaul.Order{Type: backhaul.OrderTicket}, ticketTimeout)
	if err != nil {
		return backhaul.Outcome{Code: commands.SiteUnreachable, Message: fmt.Sprintf("%v: %v", ErrUnreachable, err)}, ""
	}
	// Another gateway has answered than the one that the hub follows: it has just started, or it is a clone.
	if freshness, _ := h.freshness.get(site); ticket.Epoch != freshness.Cursor().Epoch {
		return backhaul.Outcome{Code: commands.Unavailable, Message: "the hub has yet to catch up with the site's gateway: send it again in a moment"}, ""
	}
	command.Ticket = ticket
	outcome, err = ask[backhaul.Outcome](ctx, h, site, backhaul.Order{Type: backhaul.OrderCommand, Command: &command}, outcomeTimeout)
	if err != nil {
		return backhaul.Outcome{Code: commands.OutcomeUnknown, Message: "the site has not answered, so it is not known yet whether this was done"}, ""
	}
	return checkedOutcome(outcome), ticket.Epoch
}

// refusalByStatus spares a command the wait for a site that cannot take it.
func refusalByStatus(status event.Site) (refusal backhaul.Outcome, refuses bool) {
	switch {
	case slices.Contains(status.Reasons, event.SiteDuplicate):
		return backhaul.Outcome{Code: commands.SiteDuplicate, Message: ErrDuplicate.Error() + ", so neither is sent anything"}, true
	case slices.Contains(status.Cannot, "commands"):
		return backhaul.Outcome{Code: commands.SiteTooOld, Message: "the site's gateway is too old to take commands through the hub: upgrade it, or act on its devices at the site itself"}, true
	case status.NotJoined():
		return backhaul.Outcome{Code: commands.SiteUnreachable, Message: "the site has not joined yet"}, true
	case status.State == devices.Offline:
		return backhaul.Outcome{Code: commands.SiteUnreachable, Message: "the site is offline"}, true
	}
	return refusal, false
}

// checkedOutcome bounds what a site has said. A code that this release does not know promises nothing.
func checkedOutcome(sent backhaul.Outcome) backhaul.Outcome {
	if sent.Done {
		return backhaul.Outcome{Done: true, Seq: sent.Seq}
	}
	checked := backhaul.Outcome{Code: commands.OutcomeUnknown, Message: tracker.Clip(sent.Message, maxRefusalBytes)}
	if commands.IsVerdict(sent.Code) || sent.Code == commands.Unavailable || sent.Code == commands.RateLimited {
		checked.Code = sent.Code
	}
	return checked
}

// awaitCopy reports whether the hub's copy has reached a place in a site's log, so that the caller's next read shows the effect.
func (h *Hub) awaitCopy(ctx context.Context, site string, place event.Cursor) bool {
	ctx, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()
	for pause := copyPoll; ctx.Err() == nil; pause += copyPoll {
		freshness, _ := h.freshness.get(site)
		if cursor := freshness.Cursor(); cursor.Epoch == place.Epoch && cursor.Seq >= place.Seq {
			return true
		}
		retry.Sleep(ctx, pause)
	}
	return false
}

// commandCounts counts the commands that are on their way. The zero value is none.
type commandCounts struct {
	mu     sync.Mutex
	bySite map[string]int
	total  int
}

// add counts one more, and reports false instead if that would be over a limit.
func (c *commandCounts) add(site string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.total >= maxCommands || c.bySite[site] >= maxCommandsPerSite {
		return false
	}
	if c.bySite == nil {
		c.bySite = map[string]int{}
	}
	c.bySite[site]++
	c.total++
	return true
}

func (c *commandCounts) remove(site string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total--
	c.bySite[site]--
	if c.bySite[site] == 0 {
		delete(c.bySite, site)
	}
}
