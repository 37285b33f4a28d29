package backhaul

import (
	"encoding/json"
	"time"

	"siterelay/relay/tokens"
)

// A hub carries a command in two steps. It asks the site for a Ticket, and then sends the Command with that.
//
//   - If no Ticket comes, nothing was sent, so the hub can say for sure that nothing was done.
//   - A Ticket is good for TicketLife by the site's own clocks, so a Command that was held up on the way is never run late.
//   - It is good only at the gateway that gave it, so of two with one name, the other does nothing.

// TicketLife covers a Ticket's way to the hub, the Command's way back, and its wait for the site's disk.
const TicketLife = 5 * time.Second

// The types of Order that carry a command.
const (
	// OrderTicket gets a Ticket.
	OrderTicket = "ticket"
	// OrderCommand brings a Command, and gets an Outcome.
	OrderCommand = "command"
)

// Ticket says which gateway is listening, and when. A hub hands it back as it came.
type Ticket struct {
	Epoch string `json:"epoch"`
	// Uptime stands still while the machine sleeps, and Time may be stepped, so both must agree that little time has passed.
	// They are in milliseconds.
	Uptime int64 `json:"uptime"`
	Time   int64 `json:"time"`
}

// Command is one that a hub's user has sent, in the site's own ids and times.
type Command struct {
	Ticket Ticket `json:"ticket"`
	// Actor, Scope and Address are as in a Guest, and ID is the user's own. So a repeat is known whichever way it comes.
	Actor string `json:"actor"`
	tokens.Scope
	Address string          `json:"address"`
	ID      string          `json:"id"`
	Name    string          `json:"name"`
	Args    json.RawMessage `json:"args"`
}

// Outcome replies to OrderCommand.
type Outcome struct {
	Done bool `json:"done,omitempty"`
	// Seq is that of the site's event that shows the effect.
	Seq int64 `json:"seq,omitempty"`
	// Code and Message are those of a commands.Refusal.
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
}

// Word is the outcome for an audit line.
func (o Outcome) Word() string {
	if o.Done {
		return "done"
	}
	return o.Code
}
