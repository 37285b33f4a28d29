package event

import "strings"

// HubID gives the id that a site's device has on a hub. A gateway's own ids hold no colon.
func HubID(site, id string) string { return site + ":" + id }

// SplitHubID undoes HubID. The site is empty for the id of a gateway's own device.
func SplitHubID(id string) (site, local string) {
	if site, local, onHub := strings.Cut(id, ":"); onHub {
		return site, local
	}
	return "", id
}

// SiteOfID gives the site part of SplitHubID.
func SiteOfID(id string) string {
	site, _ := SplitHubID(id)
	return site
}
