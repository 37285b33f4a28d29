package event

import "strings"

// Site gives the site that a hub's event is about, without decoding it. It is empty for a gateway's own event.
func (r Record) Site() string {
	entity := r.Entity()
	if site, isSite := strings.CutPrefix(entity, SitePrefix); isSite {
		return site
	}
	_, id, _ := strings.Cut(entity, "/")
	return SiteOfID(id)
}
