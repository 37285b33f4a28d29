package session

import (
	"context"
	"encoding/json"
	"errors"

	"siterelay/relay"
	"siterelay/rtc/wire"
)

// Receive takes a message from the status channel. On a WebSocket, typing comes this way too.
func (s *Session) Receive(data []byte) {
	defer s.contain()
	var envelope struct {
		Type *string `json:"type"`
	}
	if len(data) > wire.MaxMessage {
		s.Close(wire.ProtocolError, "a message is over 64 KiB")
		return
	}
	if json.Unmarshal(data, &envelope) != nil || envelope.Type == nil {
		s.Close(wire.ProtocolError, "a message must be a JSON object with a type")
		return
	}
	if *envelope.Type == wire.TypeTyping {
		s.ReceiveTyping(data)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed != "" {
		return
	}
	acked := s.acked
	if !s.dispatch(*envelope.Type, data) {
		s.close(wire.ProtocolError, "a "+*envelope.Type+" message is malformed")
	}
	// Acks that advance, and one for each page, are bounded by what we send, so they are free.
	switch {
	case s.acked > acked:
	case (*envelope.Type == wire.TypeAck || *envelope.Type == wire.TypeGetAck) && s.pagesToAck > 0:
		s.pagesToAck--
	case !s.messages.Allow():
		s.close(wire.RateLimited, "too many messages")
	}
}

// dispatch reports whether the message is well formed. One of an unknown type always is.
func (s *Session) dispatch(messageType string, data []byte) bool {
	switch messageType {
	case wire.TypeAck:
		var ack struct {
			Seq *float64 `json:"seq"`
		}
		if json.Unmarshal(data, &ack) != nil || ack.Seq == nil {
			return false
		}
		s.ack(int64(max(0, min(*ack.Seq, float64(s.sent)))), s.group.clock())
	case wire.TypeSnapshot, wire.TypeReplay:
		var request wire.Request
		if json.Unmarshal(data, &request) != nil || len(request.Req) > maxReq ||
			messageType == wire.TypeReplay && request.Seq == nil && request.Since == nil {
			return false
		}
		// Only the last request that waits is answered, so it inherits this wish.
		request.Unconfirmed = request.Unconfirmed || s.request != nil && s.request.Unconfirmed
		s.request, s.compress = &request, s.compress || request.Compress
		s.Wake()
	case wire.TypeStats:
		var stats wire.Stats
		if json.Unmarshal(data, &stats) != nil {
			return false
		}
		s.counts.addStats(stats, s.group.metrics)
	case wire.TypeCommand:
		var command wire.Command
		if json.Unmarshal(data, &command) != nil {
			return false
		}
		s.queue(command)
	case wire.TypeGet:
		var request wire.Get
		if json.Unmarshal(data, &request) != nil {
			return false
		}
		s.queueGet(request)
	case wire.TypeGetAck:
		var ack wire.GetAck
		if json.Unmarshal(data, &ack) != nil {
			return false
		}
		s.ackReply(ack)
	}
	return true
}

const (
	// maxReq is the longest number that pages echo.
	maxReq = 32
	// The commands that wait for one client are bounded in number and in bytes.
	maxCommands     = 1024
	maxCommandBytes = 256 << 10
)

func (s *Session) queue(command wire.Command) {
	size := commandSize(command)
	if len(s.commands) >= maxCommands || s.commandBytes+size > maxCommandBytes {
		refusal := &relay.Refusal{Code: wire.RateLimited, Message: "too many commands are waiting: send it again"}
		s.send(encode(Result(command.ID, 0, refusal)), false)
		return
	}
	s.commands, s.commandBytes = append(s.commands, command), s.commandBytes+size
	s.Wake()
}

func commandSize(c wire.Command) int { return len(c.ID) + len(c.Name) + len(c.Args) }

// Work carries out the waiting commands in order, and sends their results. Run calls it.
func (s *Session) Work(ctx context.Context) {
	defer s.contain()
	for {
		command, ok := s.nextCommand()
		if !ok {
			return
		}
		seq, err := s.group.options.Relay.Command(ctx, relay.Command{
			Actor: s.client.Actor, Role: s.client.Role, ID: command.ID, Name: command.Name, Args: command.Args,
		})
		s.answer(Result(command.ID, seq, err))
	}
}

func (s *Session) nextCommand() (command wire.Command, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.commands) == 0 {
		s.commands = nil
		return command, false
	}
	command, s.commands[0] = s.commands[0], wire.Command{}
	s.commands, s.commandBytes = s.commands[1:], s.commandBytes-commandSize(command)
	return command, true
}

func (s *Session) answer(result wire.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.send(encode(result), false)
}

// Result words the outcome of relay.Command for the wire.
func Result(id string, seq int64, err error) wire.Result {
	// An id that is refused for its length must not make the result too long in turn.
	result := wire.Result{Type: wire.TypeResult, ID: id[:min(len(id), 4<<10)], OK: err == nil, Seq: seq}
	if refusal, ok := errors.AsType[*relay.Refusal](err); ok {
		result.Error = &wire.Error{Code: refusal.Code, Message: refusal.Message}
	} else if err != nil {
		result.Error = &wire.Error{Code: "unavailable", Message: err.Error()}
	}
	return result
}
