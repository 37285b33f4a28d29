package tokens

import (
	"path"
	"slices"
)

// Role is what a token may do.
type Role string

// A viewer reads, an operator also types and sends commands, an admin does all. A device only reports.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Admin    Role = "admin"
	Device   Role = "device"
)

// Roles lists every role.
func Roles() []Role { return []Role{Viewer, Operator, Admin, Device} }

// Includes reports whether r may do all that other may.
func (r Role) Includes(other Role) bool {
	return r == other || r == Admin || r == Operator && other == Viewer
}

// Scope is what someone may see and do. Pass it on whole, so that no limit is lost in a copy.
type Scope struct {
	Role Role `json:"role"`
	// Devices holds globs of the ids that the holder may report. None means all.
	Devices []string `json:"devices,omitempty"`
	// Sites holds globs of the sites that the holder may see on a hub, and at whose gateways the token works. None means all.
	Sites []string `json:"sites,omitempty"`
}

// MayReport reports whether the holder may speak for a device.
func (s Scope) MayReport(device string) bool { return matches(s.Devices, device) }

// MaySee reports whether the holder may see a site.
func (s Scope) MaySee(site string) bool { return matches(s.Sites, site) }

func matches(globs []string, name string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool {
		match, _ := path.Match(glob, name) // a bad glob matches nothing
		return match
	})
}
