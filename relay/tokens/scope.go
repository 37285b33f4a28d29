package tokens

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
)

// Scope is what someone may see and do: a role, and the limits on it. An empty limit is no limit.
//
// Callers, sessions, commands, invitations and a hub's guests all carry a whole Scope, and ask it their questions,
// so a new limit is one field and the methods of this file. scope_test.go fails for each method that overlooks one.
// Package visible applies the limits on seeing to devices, events and notices.
type Scope struct {
	Role Role `json:"role"`
	// Devices holds globs of the ids that the holder may report.
	Devices []string `json:"devices,omitempty"`
	// Sites holds globs of the sites that the holder sees on a hub, and at whose gateways the token works.
	Sites []string `json:"sites,omitempty"`
	// Groups holds globs of the groups whose devices the holder sees, in any letter case. See groups.go.
	Groups []string `json:"groups,omitempty"`
}

// Check says what is wrong with the role or the limits.
func (s Scope) Check() error {
	if !slices.Contains(Roles(), s.Role) {
		return errors.New("the role must be viewer, operator, admin or device")
	}
	if len(s.Devices) > 0 && !s.Role.Includes(Device) {
		return errors.New("devices limits what a token may report, and only the device and admin roles report")
	}
	if err := checkGroups(s.Groups); err != nil {
		return err
	}
	return checkGlobs(slices.Concat(s.Devices, s.Sites))
}

// MayReport reports whether the holder may speak for a device.
func (s Scope) MayReport(device string) bool { return matches(s.Devices, device) }

// SeesAll reports whether nothing is hidden from the holder.
func (s Scope) SeesAll() bool { return len(s.Sites) == 0 && !s.LimitedToGroups() }

// MaySee reports whether the holder may see a site.
func (s Scope) MaySee(site string) bool { return matches(s.Sites, site) }

// ViewKey is a short text that differs between scopes that see different things. It is empty for one that sees all.
// It ends every epoch that a client is given, so that state gathered under other limits is replaced and never continued.
func (s Scope) ViewKey() string {
	if s.SeesAll() {
		return ""
	}
	return fmt.Sprintf(".%.6x", sha256.Sum256(fmt.Appendf(nil, "%q%q", s.Sites, s.Groups)))
}

// Equal reports whether two scopes have the same role and limits.
func (s Scope) Equal(other Scope) bool {
	seesTheSame := slices.Equal(s.Sites, other.Sites) && slices.Equal(s.Groups, other.Groups)
	return s.Role == other.Role && slices.Equal(s.Devices, other.Devices) && seesTheSame
}

// within reports whether the holder of outer may surely do all that the holder of s may.
func (s Scope) within(outer Scope) bool {
	reportsWithin := !s.Role.Includes(Device) || globsWithin(s.Devices, outer.Devices)
	return outer.Role.Includes(s.Role) && reportsWithin && s.seesWithin(outer)
}

// Covers reports whether the holder may surely do all that the holder of other may.
func (s Scope) Covers(other Scope) bool { return other.within(s) }

// seesWithin is within for the limits on seeing alone.
func (s Scope) seesWithin(outer Scope) bool {
	return globsWithin(s.Sites, outer.Sites) && groupsWithin(s.Groups, outer.Groups)
}

// CappedAt gives the scope with the same limits, and the lesser of its role and this one.
// If neither role includes the other, the result has no role and may do nothing.
func (s Scope) CappedAt(role Role) Scope {
	switch {
	case s.Role.Includes(role):
		s.Role = role
	case !role.Includes(s.Role):
		s.Role = ""
	}
	if !s.Role.Includes(Device) {
		s.Devices = nil
	}
	return s
}

// AtSite gives the scope that applies at one site's gateway, where ids name no site.
// It reports false, and gives a scope that may do nothing, if the holder may not see that site.
func (s Scope) AtSite(site string) (Scope, bool) {
	if !s.MaySee(site) {
		return Scope{}, false
	}
	s.Sites = nil
	return s, true
}
