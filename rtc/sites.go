package rtc

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/commands"
	"siterelay/relay/event"
	"siterelay/relay/tokens"
	"siterelay/rtc/api"
	"siterelay/rtc/internal/hubsites"
	"siterelay/rtc/internal/scrape"
)

// siteSet is the sites that a server shows: a gateway's own, or a hub's many. It holds all that differs between the two.
// Where a method takes a site, "" means all that the server shows.
type siteSet interface {
	// Routes are served beside the common ones.
	Routes() []api.Route
	// ExplainMissingRoute says why this kind of server lacks a path, or gives "".
	ExplainMissingRoute(path string) string
	// LocalScope gives what a scope allows on this server, or refuses one that is for other servers.
	LocalScope(tokens.Scope) (tokens.Scope, error)
	// Select gives the site that a request's name for one stands for, or refuses the name.
	Select(scope tokens.Scope, name string) (site string, err error)
	// Carrier gives what takes a command to its site, or nil where commands are run on the spot.
	Carrier() func(context.Context, commands.Command) (seq int64, err error)
	// IsSiteRoom reports whether a room is that of a whole site.
	IsSiteRoom(room string) bool
	// HistoryFilter picks the events that answer a query about a site. It is nil if all do.
	HistoryFilter(site string, query event.Query) func(event.Record) bool
	// Zone is the time zone of a site's days.
	Zone(site string) *time.Location
	// Refresh brings what is known of a site up to a time, as far as that can be done at once.
	Refresh(ctx context.Context, site string, until int64)
	// Sample adds the metrics that only this kind of server has.
	Sample(*scrape.Samples, tokens.Scope)
}

// newSiteSet is the one place that asks whether the server is a hub.
func newSiteSet(options Options, slots *connSlots) (sites siteSet, isHub bool) {
	if options.Hub == nil {
		return ownSite{name: options.Site, relay: options.Relay, zone: options.Zone}, false
	}
	return &hubsites.Sites{
		Hub:     options.Hub,
		Relay:   options.Relay,
		Board:   options.Board,
		HubZone: options.Zone,
		Reserve: slots.reserve,
		Log:     options.Log,
	}, true
}

// ownSite is a gateway's siteSet.
type ownSite struct {
	name  string
	relay *relay.Relay
	zone  func() *time.Location
}

func (ownSite) Routes() []api.Route { return nil }

func (ownSite) ExplainMissingRoute(path string) string {
	if strings.HasPrefix(path, "/v1/sites") || strings.HasPrefix(path, "/v1/configs") {
		return "this is a gateway, and only a hub has sites"
	}
	return ""
}

func (o ownSite) LocalScope(scope tokens.Scope) (tokens.Scope, error) {
	local, admitted := scope.AtSite(o.name)
	if !admitted {
		return local, api.Forbidden("the token is limited to other sites than this one")
	}
	return local, nil
}

// Select takes only the gateway's own name, which stands for all that it shows.
func (o ownSite) Select(_ tokens.Scope, name string) (site string, err error) {
	if name != o.name {
		return "", api.NoSuchSite(name)
	}
	return "", nil
}

func (ownSite) Carrier() func(context.Context, commands.Command) (int64, error) { return nil }

func (ownSite) IsSiteRoom(room string) bool { return room == devices.SiteRoom }

func (ownSite) HistoryFilter(string, event.Query) func(event.Record) bool { return nil }

func (ownSite) Refresh(context.Context, string, int64) {}

func (o ownSite) Zone(string) *time.Location { return o.zone() }

func (o ownSite) Sample(samples *scrape.Samples, scope tokens.Scope) {
	sampleEachDevice(samples, o.name, slices.Collect(sampledDevices(o.relay, scope)))
}

// siteParameter gives the site that a request's ?site= limits it to, or "" for all.
func (s *Server) siteParameter(r *http.Request, caller api.Caller) (string, error) {
	name := r.URL.Query().Get("site")
	if name == "" {
		return "", nil
	}
	return s.sites.Select(caller.Scope, name)
}
