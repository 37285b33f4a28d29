package rtc

import (
	"context"
	"errors"
	"time"

	"siterelay/rtc/internal/session"
)

// transport is an open connection, over WebRTC or a WebSocket.
type transport struct {
	name           string
	status, typing session.Pipe
	// attach begins to pass messages to the session, and closes the session when the connection ends.
	attach func(*session.Session)
}

// runSession runs a session to its end.
func (s *Server) runSession(slot *connSlot, t transport) {
	s.slots.markConnected(slot)
	caller := slot.caller
	sess := s.sessions.Open(session.Client{
		Actor:     caller.Name,
		Scope:     caller.Scope,
		Transport: t.name,
		Address:   caller.Address,
		Get:       func(ctx context.Context, path string) session.Reply { return s.getOnChannel(ctx, caller, path) },
	}, t.status, t.typing)
	t.attach(sess)
	stopWatching := context.AfterFunc(slot.ctx, func() {
		if reason, evicted := errors.AsType[eviction](context.Cause(slot.ctx)); evicted {
			sess.Close(string(reason), "")
		}
	})
	defer stopWatching()

	s.log.Debug("client connected", "actor", caller.Name, "address", caller.Address, "transport", t.name)
	reason := sess.Run(s.ctx)
	s.log.Debug("client disconnected", "actor", caller.Name, "address", caller.Address, "reason", reason)
	if reason != session.Gone {
		awaitFlush(t.status)
	}
}

// awaitFlush gives the closing message half a second to leave.
// It counts pauses, because a stalled machine would use up a deadline without having sent anything.
func awaitFlush(pipe session.Pipe) {
	const pauses, pause = 50, 10 * time.Millisecond
	for i := 0; i < pauses && pipe.Buffered() > 0; i++ {
		time.Sleep(pause)
	}
}
