package rtc

import (
	"context"
	"net/http"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/rtc/api"
	"siterelay/rtc/internal/session"
	"siterelay/rtc/wire"
)

func (s *Server) getHealth(w http.ResponseWriter, _ *http.Request, _ api.Caller) error {
	if err := s.options.Relay.Health(); err != nil {
		return err
	}
	// Codes alone, since this route needs no token.
	warnings := []string{}
	for _, notice := range s.options.Relay.Notices() {
		warnings = append(warnings, notice.Code)
	}
	return api.WriteJSON(w, map[string]any{"status": "ok", "warnings": warnings})
}

type snapshotReply struct {
	event.Snapshot
	Site    string         `json:"site"`
	Time    int64          `json:"time"`
	Notices []relay.Notice `json:"notices,omitempty"`
}

func (s *Server) getSnapshot(w http.ResponseWriter, _ *http.Request, caller api.Caller) error {
	// The notices come first: after a freeze, one says "not current" until the devices are marked as unconfirmed.
	view := s.view(caller)
	notices := view.Notices()
	snapshot := view.Snapshot()
	snapshot.Epoch += caller.ViewKey()
	return api.WriteJSON(w, snapshotReply{
		Snapshot: snapshot,
		Site:     s.options.Site,
		Time:     s.options.Relay.Now().UnixMilli(),
		Notices:  notices,
	})
}

func noSuchDevice(id string) error { return api.NotFound("there is no device %.64q", id) }

func (s *Server) getDevice(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	id := r.PathValue("id")
	latest, found := s.view(caller).Latest(id)
	// A removed device has a latest event too, but no room.
	if !found || !s.options.Relay.HasRoom(id) {
		return noSuchDevice(id)
	}
	return api.WriteJSON(w, map[string]any{
		"event":       latest,
		"last_seen":   s.options.Relay.LastSeen(id),
		"polled":      s.options.Polled(id),
		"configured":  s.options.Relay.Configured(id),
		"unconfirmed": s.options.Relay.UnconfirmedSince(id) != 0,
	})
}

func (s *Server) postCommand(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	var command wire.Command
	if err := api.ReadJSON(w, r, &command); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	client := session.Client{Actor: caller.Name, Scope: caller.Scope, Address: caller.Address}
	return api.WriteJSON(w, s.sessions.RunCommand(ctx, client, command))
}

func (s *Server) getClients(w http.ResponseWriter, _ *http.Request, _ api.Caller) error {
	clients := []session.Info{}
	for _, open := range s.sessions.Sessions() {
		clients = append(clients, open.Info())
	}
	return api.WriteJSON(w, map[string]any{"clients": clients})
}
