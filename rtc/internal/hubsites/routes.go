package hubsites

import (
	"errors"
	"net/http"

	"siterelay/relay"
	"siterelay/relay/commands"
	"siterelay/relay/hub"
	"siterelay/relay/visible"
	"siterelay/rtc/api"
	"siterelay/rtc/wire"
)

// Routes lists the routes that only a hub has.
func (s *Sites) Routes() []api.Route {
	return []api.Route{
		{Pattern: "GET /v1/sites", Need: api.Viewer, Handler: s.getSites},
		{Pattern: "GET /v1/sites/{site}/ice", Need: api.Viewer, Handler: s.getICE},
		{Pattern: "POST /v1/sites/{site}/connect", Need: api.Viewer, Handler: s.postConnect},
		{Pattern: "POST /v1/sites/{site}/forget", Need: api.Admin, Handler: s.postForget},
	}
}

// ExplainMissingRoute has nothing to say, since a hub has every route that a gateway has.
func (s *Sites) ExplainMissingRoute(string) string { return "" }

func (s *Sites) getSites(w http.ResponseWriter, _ *http.Request, caller api.Caller) error {
	sites := s.withVerdicts(s.visibleSites(caller.Scope), caller.Scope)
	if api.Admin.Check(caller.Scope) == nil {
		s.addCodeExpiries(sites)
	}
	return api.WriteJSON(w, map[string]any{
		"sites":   sites,
		"joining": s.Hub.GivesCodes(),
		"notices": append([]relay.Notice{}, visible.To(caller.Scope, s.Relay).Notices()...),
	})
}

func (s *Sites) addCodeExpiries(sites []listedSite) {
	expiries := map[string]int64{}
	for _, member := range s.Hub.Members() {
		if !member.CodeExpires.IsZero() {
			expiries[member.Site] = member.CodeExpires.UnixMilli()
		}
	}
	for i := range sites {
		sites[i].CodeExpires = expiries[sites[i].ID]
	}
}

func (s *Sites) getICE(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	site, err := s.Select(caller.Scope, r.PathValue("site"))
	if err != nil {
		return err
	}
	return api.WriteJSON(w, map[string]any{"ice_servers": s.Hub.ICEServers(site)})
}

func (s *Sites) postConnect(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	offer, err := api.ReadOffer(w, r)
	if err != nil {
		return err
	}
	// The caller counts here only while the site answers. The session itself counts at the site.
	release, err := s.Reserve(caller)
	if err != nil {
		return err
	}
	defer release()
	site := r.PathValue("site")
	answer, err := s.Hub.Connect(r.Context(), site, caller.Token, caller.Address, offer)
	if err != nil {
		return refusalOf(site, err)
	}
	s.Log.Info("opened a site", "audit", true, "actor", caller.Name, "address", caller.Address, "site", site)
	return api.WriteJSON(w, wire.Description{Type: "answer", SDP: answer})
}

func (s *Sites) postForget(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	site := r.PathValue("site")
	if err := s.Hub.Forget(r.Context(), site); err != nil {
		return refusalOf(site, err)
	}
	s.Log.Info("forgot a site", "audit", true, "actor", caller.Name, "address", caller.Address, "site", site)
	return api.WriteJSON(w, map[string]string{"forgotten": site})
}

func refusalOf(site string, err error) error {
	switch {
	case errors.Is(err, hub.ErrNoSite):
		return api.NoSuchSite(site)
	case errors.Is(err, hub.ErrBadOffer):
		return api.Invalid("%v", err)
	case errors.Is(err, hub.ErrSpeaking) || errors.Is(err, hub.ErrNotJoined):
		return api.Refuse(http.StatusConflict, commands.Conflict, "%v", err)
	case errors.Is(err, hub.ErrDuplicate):
		return api.Refuse(http.StatusConflict, "duplicate_site", "%v", err)
	case errors.Is(err, hub.ErrTooOld):
		return api.Refuse(http.StatusConflict, "site_too_old", "%v", err)
	case errors.Is(err, hub.ErrUnreachable):
		return api.Refuse(http.StatusServiceUnavailable, "site_unreachable", "%v", err)
	case errors.Is(err, hub.ErrTurnedAway):
		return api.Unavailable("%v", err)
	}
	return err
}
