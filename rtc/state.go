package rtc

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"
	"strings"

	"siterelay/devices"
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

const maxHistory = 1000

func (s *Server) getHistory(w http.ResponseWriter, r *http.Request, caller Caller) error {
	before, beforeErr := number(r, "before", 0, math.MaxInt64)
	since, sinceErr := number(r, "since", 0, math.MaxInt64)
	limit, limitErr := number(r, "limit", 100, maxHistory)
	if err := cmp.Or(beforeErr, sinceErr, limitErr); err != nil {
		return err
	}
	query := relay.Query{Before: before, Since: since, Limit: int(limit)}
	if id := r.URL.Query().Get("device"); id != "" {
		if !s.hasHistory(id) || !s.seesDevice(caller, id) {
			return noDevice(id)
		}
		query.Entities = []string{event.DevicePrefix + id, event.NotePrefix + id}
	}
	page, err := s.history(caller, query)
	if err != nil {
		return err
	}
	return WriteJSON(w, page)
}

// hasHistory is true of a removed device too.
func (s *Server) hasHistory(room string) bool {
	if site, isSite := strings.CutSuffix(room, ":"+devices.SiteRoom); isSite && s.options.Hub != nil {
		_, found := s.options.Hub.Status(site)
		return found
	}
	_, known := s.options.Relay.Latest(event.DevicePrefix + room)
	return known || s.options.Relay.HasRoom(room)
}

type historyPage struct {
	Events []event.Record `json:"events"`
	More   bool           `json:"more"`
	// Next is the next page's "before". A caller who sees few sites needs it after a page with no events.
	Next int64 `json:"next,omitempty"`
}

// maxSearched bounds the events that are read to fill one page for a caller who sees few sites.
const maxSearched = 50 * maxHistory

func (s *Server) history(caller Caller, query relay.Query) (historyPage, error) {
	page, wanted := historyPage{Events: []event.Record{}, More: true}, query.Limit
	if s.limited(caller) {
		query.Limit = maxHistory
	}
	for searched := 0; page.More && searched < maxSearched; searched += maxHistory {
		records, more, err := s.options.Relay.History(query)
		if err != nil {
			return page, err
		}
		if page.More = more; len(records) > 0 {
			query.Before = records[len(records)-1].Seq
		}
		if page.Events = append(page.Events, s.visible(caller, records)...); len(page.Events) >= wanted {
			break
		}
	}
	if len(page.Events) > wanted {
		query.Before, page.More, page.Events = page.Events[wanted].Seq+1, true, page.Events[:wanted]
	}
	if page.More {
		page.Next = query.Before
	}
	return page, nil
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
