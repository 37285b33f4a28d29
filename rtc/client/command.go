package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"siterelay/relay/commands"
	"siterelay/relay/event"
	"siterelay/rtc/wire"
)

// maxCommands bounds the commands that wait for a result. One more is refused.
const maxCommands = 64

type command struct {
	id      string
	message []byte
	result  chan wire.Result
	// sends counts the connections that it was sent on. The client's mu guards it.
	sends int
}

// Command sends a command and gives the seq of the event that it caused. It waits through
// reconnects, repeating the command under one id, so it takes effect once. A refusal is a *wire.Error.
// With the code "outcome_unknown" it may have been done all the same: see CommandWithID.
func (c *Client) Command(ctx context.Context, name string, args any) (seq int64, err error) {
	return c.CommandWithID(ctx, rand.Text(), name, args)
}

// CommandWithID is Command under the caller's own id. If an outcome is not known, a repeat under that id finds it out, and
// has no second effect, whether it goes to the site itself as a hub's user or through the hub.
func (c *Client) CommandWithID(ctx context.Context, id, name string, args any) (seq int64, err error) {
	rawArgs, err := event.Marshal(args)
	if err != nil {
		return 0, fmt.Errorf("encode arguments: %w", err)
	}
	waiting := &command{id: id, result: make(chan wire.Result, 1)}
	waiting.message = encode(wire.Command{Type: wire.TypeCommand, ID: waiting.id, Name: name, Args: rawArgs})
	if len(waiting.message) > wire.MaxMessage {
		return 0, errors.New("the command is over 64 KiB")
	}
	conn, err := c.enqueue(waiting)
	if err != nil {
		return 0, err
	}
	defer c.forget(waiting)
	if conn != nil {
		if err := conn.Send(waiting.message); err != nil {
			conn.end(err) // the next connection repeats it
		}
	}
	select {
	case result := <-waiting.result:
		if result.OK {
			return result.Seq, nil
		}
		if result.Error == nil {
			return 0, &wire.Error{Message: "the gateway refused the command"}
		}
		return 0, result.Error
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-c.stopped.Done():
		return 0, context.Cause(c.stopped)
	}
}

func (c *Client) enqueue(waiting *command) (*Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.commands) >= maxCommands {
		return nil, fmt.Errorf("%d commands are already waiting", maxCommands)
	}
	if slices.ContainsFunc(c.commands, func(other *command) bool { return other.id == waiting.id }) {
		return nil, errors.New("a command with this id is already waiting")
	}
	c.commands = append(c.commands, waiting)
	if c.conn != nil {
		waiting.sends++
	}
	return c.conn, nil
}

func (c *Client) forget(done *command) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.commands = slices.DeleteFunc(c.commands, func(waiting *command) bool { return waiting == done })
}

// deliverResult hands a result to its command. The caller holds mu.
func (c *Client) deliverResult(result wire.Result) {
	if i := slices.IndexFunc(c.commands, func(waiting *command) bool { return waiting.id == result.ID }); i >= 0 {
		c.commands[i].result <- c.commands[i].outcome(result)
		c.commands = slices.Delete(c.commands, i, i+1)
	}
}

// outcome keeps a repeat that was turned away from passing for a refusal of the first try.
func (c *command) outcome(result wire.Result) wire.Result {
	if refusal := result.Error; c.sends > 1 && refusal != nil && !commands.IsVerdict(refusal.Code) {
		result.Error = &wire.Error{Code: commands.OutcomeUnknown, Message: "it is not known whether an earlier try was done, and now " + refusal.Message}
	}
	return result
}

// Typing starts or stops this actor's hint in a room. Repeat it about once a second while typing.
// It is best effort: with no connection, or with typing turned off, nothing is sent.
func (c *Client) Typing(room string, active bool) {
	c.mu.Lock()
	conn := c.conn
	message := c.core.Typing(room, active)
	c.mu.Unlock()
	if conn != nil && message != nil {
		_ = conn.SendTyping(message)
	}
}
