package rtc

import (
	"context"
	"net/http"
	"slices"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/rtc/internal/session"
	"siterelay/rtc/wire"
)

func (s *Server) getHealth(w http.ResponseWriter, _ *http.Request, _ Caller) error {
	if err := s.options.Relay.Health(); err != nil {
		return err
	}
	// Codes alone, since this route needs no token.
	warnings := []string{}
	for _, notice := range s.options.Relay.Notices() {
		warnings = append(warnings, notice.Code)
	}
	return WriteJSON(w, map[string]any{"status": "ok", "warnings": warnings})
}

func (s *Server) getSnapshot(w http.ResponseWriter, _ *http.Request, caller Caller) error {
	// The notices come first: after a freeze, one says "not current" until the devices are marked as unconfirmed.
	notices := s.options.Relay.Notices()
	snapshot := s.options.Relay.Snapshot()
	snapshot.Unconfirmed = slices.DeleteFunc(snapshot.Unconfirmed, func(id string) bool { return !s.seesDevice(caller, id) })
	snapshot.Epoch, snapshot.Events = snapshot.Epoch+s.scope(caller), s.visible(caller, snapshot.Events)
	return WriteJSON(w, struct {
		relay.Snapshot
		Site    string         `json:"site"`
		Time    int64          `json:"time"`
		Notices []relay.Notice `json:"notices,omitempty"`
	}{snapshot, s.options.Site, s.options.Relay.Now().UnixMilli(), notices})
}

func noDevice(id string) error {
	return Refuse(http.StatusNotFound, relay.NotFound, "there is no device %.64q", id)
}

func (s *Server) getDevice(w http.ResponseWriter, r *http.Request, caller Caller) error {
	id := r.PathValue("id")
	latest, found := s.options.Relay.Latest(event.DevicePrefix + id)
	if !found || !s.options.Relay.HasRoom(id) || !s.seesDevice(caller, id) {
		return noDevice(id)
	}
	return WriteJSON(w, map[string]any{
		"event": latest, "last_seen": s.options.Relay.LastSeen(id), "polled": s.options.Polled != nil && s.options.Polled(id),
		"unconfirmed": s.options.Relay.UnconfirmedSince(id) != 0,
	})
}

func (s *Server) postCommand(w http.ResponseWriter, r *http.Request, caller Caller) error {
	var command wire.Command
	if err := ReadJSON(w, r, &command); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	seq, err := s.options.Relay.Command(ctx, relay.Command{
		Actor: caller.Name, Role: caller.Role, ID: command.ID, Name: command.Name, Args: command.Args,
	})
	return WriteJSON(w, session.Result(command.ID, seq, err))
}

func (s *Server) getClients(w http.ResponseWriter, _ *http.Request, _ Caller) error {
	clients := []session.Info{}
	for _, open := range s.sessions.Sessions() {
		clients = append(clients, open.Info())
	}
	return WriteJSON(w, map[string]any{"clients": clients})
}
