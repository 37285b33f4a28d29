package session

import (
	"context"
	"errors"

	"siterelay/relay"
	"siterelay/relay/commands"
	"siterelay/relay/tokens"
	"siterelay/rtc/wire"
)

const (
	// The commands that wait for one client are bounded in number and in bytes. One more is refused.
	maxCommands     = 1024
	maxCommandBytes = 256 << 10
	// maxEchoedID keeps an id that is refused for its length from making the result too long in turn.
	maxEchoedID = 4 << 10
)

// commandQueue holds a client's commands, oldest first.
type commandQueue struct {
	waiting []wire.Command
	bytes   int
}

func commandSize(c wire.Command) int { return len(c.ID) + len(c.Name) + len(c.Args) }

func (s *Session) queueCommand(command wire.Command) {
	queue := &s.commands
	size := commandSize(command)
	if len(queue.waiting) >= maxCommands || queue.bytes+size > maxCommandBytes {
		refusal := &commands.Refusal{Code: wire.RateLimited, Message: "too many commands are waiting: send it again"}
		s.send(encode(resultOf(command.ID, 0, refusal)), false)
		return
	}
	queue.waiting = append(queue.waiting, command)
	queue.bytes += size
	s.Wake()
}

// RunCommands carries out the waiting commands in order, and sends their results. Run calls it, and so does the simulation.
func (s *Session) RunCommands(ctx context.Context) {
	defer s.recoverPanic()
	for {
		command, found := s.takeCommand()
		if !found {
			return
		}
		s.sendResult(RunCommand(ctx, s.group.options.Relay, s.client.Actor, s.client.Scope, command))
	}
}

func (s *Session) takeCommand() (command wire.Command, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := &s.commands
	if len(queue.waiting) == 0 {
		queue.waiting = nil // frees the array
		return command, false
	}
	command = queue.waiting[0]
	queue.waiting[0] = wire.Command{}
	queue.waiting = queue.waiting[1:]
	queue.bytes -= commandSize(command)
	return command, true
}

func (s *Session) sendResult(result wire.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.send(encode(result), false)
}

// RunCommand carries out a client's command, from a session or over HTTP. The actor and scope are those of its token.
func RunCommand(ctx context.Context, r *relay.Relay, actor string, scope tokens.Scope, command wire.Command) wire.Result {
	seq, err := r.Command(ctx, commands.Command{
		Actor: actor,
		Scope: scope,
		ID:    command.ID,
		Name:  command.Name,
		Args:  command.Args,
	})
	return resultOf(command.ID, seq, err)
}

func resultOf(id string, seq int64, err error) wire.Result {
	result := wire.Result{Type: wire.TypeResult, ID: id[:min(len(id), maxEchoedID)], OK: err == nil, Seq: seq}
	if refusal, ok := errors.AsType[*commands.Refusal](err); ok {
		result.Error = &wire.Error{Code: refusal.Code, Message: refusal.Message}
	} else if err != nil {
		result.Error = &wire.Error{Code: "unavailable", Message: err.Error()}
	}
	return result
}
