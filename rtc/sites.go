package rtc

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/relay/hub"
	"siterelay/relay/tokens"
	"siterelay/rtc/wire"
)

func (s *Server) addSiteRoutes() {
	s.Handle("GET /v1/sites", tokens.Viewer, s.getSites)
	s.Handle("GET /v1/sites/{site}/ice", tokens.Viewer, s.getSiteICE)
	s.Handle("POST /v1/sites/{site}/connect", tokens.Viewer, s.postSiteConnect)
	s.Handle("POST /v1/sites/{site}/forget", tokens.Admin, s.postSiteForget)
}

// limited reports whether the caller may see only some of a hub's sites.
func (s *Server) limited(caller Caller) bool { return s.options.Hub != nil && len(caller.Sites) > 0 }

// sees picks the events that the caller may have. It is nil for one who may have all.
func (s *Server) sees(caller Caller) func(event.Record) bool {
	if !s.limited(caller) {
		return nil
	}
	return func(record event.Record) bool { return caller.MaySee(hub.SiteOf(record)) }
}

// scope differs between callers who may see different sites, and is empty for one who may see all.
func (s *Server) scope(caller Caller) string {
	if !s.limited(caller) {
		return ""
	}
	return fmt.Sprintf(".%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", caller.Sites)))
}

func (s *Server) visible(caller Caller, records []event.Record) []event.Record {
	sees := s.sees(caller)
	if sees == nil {
		return records
	}
	return slices.DeleteFunc(slices.Clone(records), func(record event.Record) bool { return !sees(record) })
}

func (s *Server) seesDevice(caller Caller, id string) bool {
	site, _, _ := strings.Cut(id, ":")
	return !s.limited(caller) || caller.MaySee(site)
}

// checkScope keeps an admin of some sites from the routes that concern the whole hub, present and future.
// They may pass their own limits on to others.
func (s *Server) checkScope(r *http.Request, role tokens.Role, caller Caller) error {
	if role != tokens.Admin || !s.limited(caller) || r.Pattern == "POST /v1/invitations" || r.Pattern == "POST /v1/tokens" {
		return nil
	}
	return Refuse(http.StatusForbidden, relay.Forbidden, "this concerns the whole hub, and the token is limited to some sites")
}

// siteParameter gives the hub's site that a request is limited to, or "" for all. A gateway takes only its own name.
func (s *Server) siteParameter(r *http.Request, caller Caller) (string, error) {
	site := r.URL.Query().Get("site")
	if site == "" || s.options.Hub == nil && site == s.options.Site {
		return "", nil
	}
	if s.options.Hub != nil && caller.MaySee(site) {
		if _, found := s.options.Hub.Status(site); found {
			return site, nil
		}
	}
	return "", siteRefusal(site, hub.ErrNoSite)
}

func (s *Server) sitesOf(caller Caller) []hub.Site {
	return slices.DeleteFunc(s.options.Hub.Sites(), func(site hub.Site) bool { return !caller.MaySee(site.ID) })
}

func (s *Server) getSites(w http.ResponseWriter, _ *http.Request, caller Caller) error {
	return WriteJSON(w, map[string]any{
		"sites": append([]hub.Site{}, s.sitesOf(caller)...), "notices": append([]relay.Notice{}, s.options.Relay.Notices()...),
	})
}

func (s *Server) getSiteICE(w http.ResponseWriter, r *http.Request, caller Caller) error {
	site := r.PathValue("site")
	if _, found := s.options.Hub.Status(site); !found || !caller.MaySee(site) {
		return siteRefusal(site, hub.ErrNoSite)
	}
	return WriteJSON(w, map[string]any{"ice_servers": s.options.Hub.ICEServers(site)})
}

func (s *Server) postSiteConnect(w http.ResponseWriter, r *http.Request, caller Caller) error {
	offer, err := readOffer(w, r)
	if err != nil {
		return err
	}
	// The seat is held only while the site answers: the session is the site's to count.
	seat, err := s.takeSeat(caller)
	if err != nil {
		return err
	}
	defer s.seats.leave(seat)
	site := r.PathValue("site")
	answer, err := s.options.Hub.Connect(r.Context(), site, caller.Token, caller.Address, offer)
	if err != nil {
		return siteRefusal(site, err)
	}
	s.log.Info("opened a site", "audit", true, "actor", caller.Name, "address", caller.Address, "site", site)
	return WriteJSON(w, wire.Description{Type: "answer", SDP: answer})
}

func (s *Server) postSiteForget(w http.ResponseWriter, r *http.Request, caller Caller) error {
	site := r.PathValue("site")
	if err := s.options.Hub.Forget(r.Context(), site); err != nil {
		return siteRefusal(site, err)
	}
	s.log.Info("forgot a site", "audit", true, "actor", caller.Name, "address", caller.Address, "site", site)
	return WriteJSON(w, map[string]string{"forgotten": site})
}

func siteRefusal(site string, err error) error {
	switch {
	case errors.Is(err, hub.ErrNoSite):
		return Refuse(http.StatusNotFound, relay.NotFound, "there is no site %.64q", site)
	case errors.Is(err, hub.ErrBadOffer):
		return invalid("%v", err)
	case errors.Is(err, hub.ErrSpeaking):
		return Refuse(http.StatusConflict, relay.Conflict, "%v", err)
	case errors.Is(err, hub.ErrDuplicate):
		return Refuse(http.StatusConflict, "duplicate_site", "%v", err)
	case errors.Is(err, hub.ErrUnreachable):
		return Refuse(http.StatusServiceUnavailable, "site_unreachable", "%v", err)
	case errors.Is(err, hub.ErrTurnedAway):
		return Refuse(http.StatusServiceUnavailable, "unavailable", "%v", err)
	}
	return err
}
