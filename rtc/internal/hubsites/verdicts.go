package hubsites

import (
	"siterelay/relay/hub"
	"siterelay/relay/tokens"
	"siterelay/relay/trade"
)

// listedSite is an entry of GET /v1/sites.
type listedSite struct {
	hub.Site
	// Verdict and VerdictText are the whole site's. A site that needs nothing has neither.
	// Under a limit to groups they are those of the worst group that is seen.
	Verdict     trade.Verdict `json:"verdict,omitempty"`
	VerdictText string        `json:"verdict_text,omitempty"`
	// GroupsStopped counts its groups with the verdict no.
	GroupsStopped int `json:"groups_stopped"`
	// CodeExpires is when its unused join code ends, or ended. Only an admin is told.
	CodeExpires int64 `json:"code_expires,omitempty"`
}

// withVerdicts reads the board after the sites were listed, so that no verdict is older than its site's state.
func (s *Sites) withVerdicts(sites []hub.Site, scope tokens.Scope) []listedSite {
	list := make([]listedSite, len(sites))
	byName := map[string]*listedSite{}
	for i, site := range sites {
		list[i].Site = site
		byName[site.ID] = &list[i]
	}
	now := s.Relay.Now()
	seesGroup := scope.GroupFilter()
	for _, row := range s.Board.View().Rows { // worst first
		site := byName[row.Site]
		if site == nil || !seesGroup(row.Group) {
			continue
		}
		if row.Group == "" || (scope.LimitedToGroups() && site.Verdict == "") {
			site.Verdict = row.Verdict
			site.VerdictText = row.Text(now)
		}
		if row.Group != "" && row.Verdict == trade.No {
			site.GroupsStopped++
		}
	}
	return list
}
