package session

import (
	"context"
	"errors"

	"siterelay/relay/commands"
	"siterelay/rtc/wire"
)

const (
	// The commands that wait for one client are bounded in number and in bytes. One more is refused.
	maxCommands     = 1024
	maxCommandBytes = 256 << 10
	// maxWaitForSite is how many milliseconds a command may wait in a hub's lane. After that its sender no longer expects it.
	maxWaitForSite = 15_000
	// maxEchoedID keeps an id that is refused for its length from making the result too long in turn.
	maxEchoedID = 4 << 10
)

// commandQueue holds a client's commands in lanes. One worker runs each lane's, oldest first. A gateway has one lane,
// and a hub one for each site, so that a slow site holds up no other.
type commandQueue struct {
	lanes        map[string]*lane
	count, bytes int
}

type lane struct {
	waiting   []waitingCommand
	hasWorker bool
}

type waitingCommand struct {
	wire.Command
	// queuedAt is on Group.clock.
	queuedAt int64
}

func commandSize(c wire.Command) int { return len(c.ID) + len(c.Name) + len(c.Args) }

func (s *Session) queueCommand(command wire.Command) {
	queue := &s.commands
	size := commandSize(command)
	if queue.count >= maxCommands || queue.bytes+size > maxCommandBytes {
		refusal := &commands.Refusal{Code: commands.RateLimited, Message: "too many commands are waiting: send it again"}
		s.send(encode(resultOf(command.ID, 0, refusal)), false)
		return
	}
	site := ""
	if s.group.options.Carry != nil {
		site = commands.SiteOf(s.group.commandOf(s.client, command))
	}
	if queue.lanes == nil {
		queue.lanes = map[string]*lane{}
	}
	if queue.lanes[site] == nil {
		queue.lanes[site] = &lane{}
	}
	queue.lanes[site].waiting = append(queue.lanes[site].waiting, waitingCommand{Command: command, queuedAt: s.group.clock()})
	queue.count++
	queue.bytes += size
	s.Wake()
}

// RunCommands carries out the waiting commands, and sends their results. The simulation calls it in place of Run.
func (s *Session) RunCommands(ctx context.Context) {
	for _, work := range s.startLanes(ctx) {
		work()
	}
}

// startLanes gives the work of each lane that has no worker. A command waits for the disk or for a site, which must hold up
// neither acks nor heartbeats.
func (s *Session) startLanes(ctx context.Context) (work []func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for site, l := range s.commands.lanes {
		if !l.hasWorker {
			l.hasWorker = true
			work = append(work, func() { s.runLane(ctx, site) })
		}
	}
	return work
}

func (s *Session) runLane(ctx context.Context, site string) {
	defer s.recoverPanic()
	for {
		command, found := s.takeCommand(site)
		if !found {
			return
		}
		if site != "" && s.group.clock()-command.queuedAt > maxWaitForSite {
			refusal := &commands.Refusal{Code: commands.Unavailable, Message: "the site is slow with earlier commands, so this one was not sent"}
			s.sendResult(resultOf(command.ID, 0, refusal))
			continue
		}
		s.sendResult(s.group.RunCommand(ctx, s.client, command.Command))
	}
}

// takeCommand ends a lane that is empty.
func (s *Session) takeCommand(site string) (command waitingCommand, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := &s.commands
	l := queue.lanes[site]
	if l == nil || len(l.waiting) == 0 {
		delete(queue.lanes, site)
		return command, false
	}
	command = l.waiting[0]
	l.waiting[0] = waitingCommand{}
	l.waiting = l.waiting[1:]
	queue.count--
	queue.bytes -= commandSize(command.Command)
	return command, true
}

func (s *Session) sendResult(result wire.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.send(encode(result), false)
}

// RunCommand carries out a client's command, from a session or over HTTP. The actor and scope are those of its token.
func (g *Group) RunCommand(ctx context.Context, client Client, command wire.Command) wire.Result {
	run := g.options.Carry
	if run == nil {
		run = g.options.Relay.Command
	}
	seq, err := run(ctx, g.commandOf(client, command))
	return resultOf(command.ID, seq, err)
}

func (g *Group) commandOf(client Client, command wire.Command) commands.Command {
	return commands.Command{
		Actor:   client.Actor,
		Scope:   client.Scope,
		Address: client.Address,
		Site:    g.options.Site,
		ID:      command.ID,
		Name:    command.Name,
		Args:    command.Args,
	}
}

func resultOf(id string, seq int64, err error) wire.Result {
	result := wire.Result{Type: wire.TypeResult, ID: id[:min(len(id), maxEchoedID)], OK: err == nil, Seq: seq}
	if refusal, ok := errors.AsType[*commands.Refusal](err); ok {
		result.Error = &wire.Error{Code: refusal.Code, Message: refusal.Message}
	} else if err != nil {
		result.Error = &wire.Error{Code: commands.Unavailable, Message: err.Error()}
	}
	return result
}
