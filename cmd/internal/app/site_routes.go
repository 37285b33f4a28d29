package app

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"siterelay/relay/broker"
	"siterelay/relay/commands"
	"siterelay/relay/duration"
	"siterelay/relay/hub"
	"siterelay/rtc/api"
)

// maxSitesBody has room for as many of the longest names as a hub takes.
const maxSitesBody = 1 << 20

// siteRoutes adds and removes a hub's sites.
type siteRoutes struct {
	*App
	readingSheet slots
}

// AddSites is the body of POST /v1/sites.
type AddSites struct {
	Sites []string `json:"sites"`
	// Replace allows a site that has joined. Without OnlyNew, it allows no new one.
	Replace bool `json:"replace,omitempty"`
	// OnlyNew skips a name that would be refused, and without Replace one whose code is still good.
	OnlyNew bool   `json:"only_new,omitempty"`
	Expires string `json:"expires,omitempty"`
	Address string `json:"address,omitempty"`
	// Manual asks for the credential itself, for one gateway that is too old to join.
	Manual bool `json:"manual,omitempty"`
}

// AddedSites is the reply of POST /v1/sites and of POST /v1/sites/sheet.
type AddedSites struct {
	Codes     []SiteCode    `json:"codes"`
	Addresses []string      `json:"addresses"`
	Skipped   []SkippedSite `json:"skipped"`
	Manual    *ManualUplink `json:"manual,omitempty"`
}

// SiteCode is a site's join code. In a preview it has only the site.
type SiteCode struct {
	Site string `json:"site"`
	Code string `json:"code,omitempty"`
	// Expires is in Unix milliseconds.
	Expires int64 `json:"expires,omitempty"`
}

// SkippedSite is a name that got no code. Only a sheet's has a Row.
type SkippedSite struct {
	Row    int    `json:"row,omitempty"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// ManualUplink is what goes under [uplink]. CA is the text of its ca_file.
type ManualUplink struct {
	URL      string `json:"url"`
	User     string `json:"user"`
	Password string `json:"password"`
	Stream   string `json:"stream"`
	CA       string `json:"ca"`
}

func (a *App) addSiteRoutes() {
	if a.hub == nil {
		return
	}
	s := &siteRoutes{App: a, readingSheet: make(slots, 1)}
	add := func(pattern string, handler api.Handler) {
		if a.broker == nil {
			handler = refuseOnOutsideNATS
		}
		a.server.Handle(api.Route{Pattern: pattern, Need: api.Admin, Handler: handler})
	}
	add("POST /v1/sites", s.post)
	add("POST /v1/sites/sheet", s.postSheet)
	add("DELETE /v1/sites/{site}", s.delete)
}

func refuseOnOutsideNATS(http.ResponseWriter, *http.Request, api.Caller) error {
	return api.Conflict(`this hub uses an outside NATS server, which holds the sites' credentials: add or delete the site's user there. ` +
		`A new site is listed once it speaks, and "siterelay sites forget NAME" drops one that is gone`)
}

func (s *siteRoutes) post(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	body, err := api.ReadBody(w, r, maxSitesBody)
	if err != nil {
		return err
	}
	var request AddSites
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields() // A misspelt "expires" must not pass for the default.
	if err := decoder.Decode(&request); err != nil {
		return api.Invalid(`the body must be like {"sites":["harbour"]}: %.100v`, err)
	}
	if len(request.Sites) == 0 || len(request.Sites) > broker.MaxSites {
		return api.InvalidFields(api.Field{Key: "sites", Message: "must name 1 to 5000 sites"})
	}
	reply, err := s.add(r.Context(), request, caller, false)
	if err != nil {
		return err
	}
	return api.WriteJSON(w, reply)
}

// add gives a code to every site of the request that is not skipped, or to none.
func (s *siteRoutes) add(ctx context.Context, request AddSites, caller api.Caller, isPreview bool) (AddedSites, error) {
	options, err := request.options()
	if err != nil {
		return AddedSites{}, err
	}
	reply := AddedSites{Codes: []SiteCode{}, Skipped: []SkippedSite{}}
	reply.Addresses, err = s.broker.Addresses(options.Address)
	if err != nil {
		return AddedSites{}, siteRefusal(err)
	}
	names := request.Sites
	if request.OnlyNew {
		names, reply.Skipped = s.pickNew(request)
	} else if err := s.checkReplaced(request); err != nil {
		return AddedSites{}, err
	}
	switch {
	case isPreview || len(names) == 0:
		for _, name := range names {
			reply.Codes = append(reply.Codes, SiteCode{Site: name})
		}
		return reply, nil
	case request.Manual:
		reply.Manual, err = s.addManual(names[0], options)
	default:
		reply.Codes, err = s.addWithCodes(names, options)
	}
	if err != nil {
		return AddedSites{}, siteRefusal(err)
	}
	s.log.Info("added sites", "audit", true, "actor", caller.Name, "address", caller.Address,
		"sites", strings.Join(names, ","), "replace", request.Replace, "manual", request.Manual)
	_ = s.hub.ListMembers(ctx) // The codes are good all the same, and the hub lists their sites when it can.
	return reply, nil
}

func (r AddSites) options() (broker.AddOptions, error) {
	options := broker.AddOptions{Replace: r.Replace, Address: r.Address}
	if r.Manual && (len(r.Sites) != 1 || r.Expires != "") {
		return options, api.InvalidFields(api.Field{Key: "manual", Message: "is for one site, and its credential does not expire"})
	}
	if r.Expires == "" {
		return options, nil
	}
	lifetime, err := duration.Parse(r.Expires)
	if err != nil || lifetime <= 0 || lifetime > broker.MaxTTL {
		return options, api.InvalidFields(api.Field{Key: "expires", Message: `must be a time of up to a year, such as "12h" or "30d"`})
	}
	options.TTL = lifetime
	return options, nil
}

// checkReplaced refuses a mistyped name, which would give the new gateway an empty site and leave the old credential good.
func (s *siteRoutes) checkReplaced(request AddSites) error {
	if !request.Replace {
		return nil
	}
	known := map[string]bool{}
	for _, member := range s.broker.Members() {
		known[member.Site] = true
	}
	// A hub that has lost its roster still lists its sites.
	for _, site := range s.hub.Sites() {
		known[site.ID] = true
	}
	for _, name := range request.Sites {
		if !known[name] {
			return api.NotFound("there is no site %.64q to replace: check its spelling, or add it without --replace", name)
		}
	}
	return nil
}

// pickNew lets a sheet be sent again with a few more rows, without ending the codes that are on their way to shops.
func (s *siteRoutes) pickNew(request AddSites) (names []string, skipped []SkippedSite) {
	members := map[string]broker.Member{}
	for _, member := range s.broker.Members() {
		members[strings.ToLower(member.Site)] = member
	}
	skipped = []SkippedSite{}
	for _, name := range request.Sites {
		member, isMember := members[strings.ToLower(name)]
		switch {
		case !isMember && len(members) >= broker.MaxSites:
			skipped = append(skipped, SkippedSite{Name: name, Reason: "the hub has as many sites as it takes"})
		case !isMember:
			members[strings.ToLower(name)] = broker.Member{Site: name}
			names = append(names, name)
		case member.Joined && !request.Replace:
			skipped = append(skipped, SkippedSite{Name: name, Reason: "it has joined already"})
		case member.CodeExpires.After(time.Now()) && !request.Replace:
			skipped = append(skipped, SkippedSite{Name: name, Reason: "it has a code that is still good"})
		default:
			names = append(names, member.Site) // as the hub spells it
		}
	}
	return names, skipped
}

func (s *siteRoutes) addWithCodes(names []string, options broker.AddOptions) (codes []SiteCode, err error) {
	invitations, err := s.broker.Add(names, options)
	for _, invitation := range invitations {
		codes = append(codes, SiteCode{Site: invitation.Site, Code: invitation.Code, Expires: invitation.Expires.UnixMilli()})
	}
	return codes, err
}

func (s *siteRoutes) addManual(name string, options broker.AddOptions) (*ManualUplink, error) {
	manual, err := s.broker.AddManual(name, options)
	return &ManualUplink{URL: manual.URL, User: name, Password: manual.Password, Stream: s.broker.Access().StreamName(), CA: manual.CA}, err
}

// delete takes a site that only the broker has, or only the hub. So one that was cut short can be made again.
func (s *siteRoutes) delete(w http.ResponseWriter, r *http.Request, caller api.Caller) error {
	site := r.PathValue("site")
	err := s.broker.Remove(site)
	wasMember := err == nil
	if !wasMember && !errors.Is(err, broker.ErrUnknown) {
		return siteRefusal(err)
	}
	// With the credential gone, the rest goes through whether or not the caller still waits.
	err = s.hub.Remove(context.WithoutCancel(r.Context()), site)
	if errors.Is(err, hub.ErrNoSite) && !wasMember {
		return api.NoSuchSite(site)
	}
	s.log.Info("removed a site", "audit", true, "actor", caller.Name, "address", caller.Address, "site", site)
	if err != nil && !errors.Is(err, hub.ErrNoSite) {
		return api.Unavailable("the site's credential has ended, but the hub still lists it, so remove it again: %v", err)
	}
	return api.WriteJSON(w, map[string]string{"removed": site})
}

func siteRefusal(err error) error {
	switch {
	case errors.Is(err, broker.ErrInvalid):
		return api.Refuse(http.StatusUnprocessableEntity, commands.Invalid, "%v", err)
	case errors.Is(err, broker.ErrJoined):
		return api.Conflict("%v; to give it a new gateway, replace it (--replace)", err)
	}
	return api.Unavailable("nothing was changed: %v", err)
}

// roster is the broker as a hub.Roster.
type roster struct{ *broker.Broker }

func (r roster) Members() []hub.Member {
	var members []hub.Member
	for _, m := range r.Broker.Members() {
		members = append(members, hub.Member{Site: m.Site, Joined: m.Joined, JoinedAt: m.JoinedAt, CodeExpires: m.CodeExpires})
	}
	return members
}
