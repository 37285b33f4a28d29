package event

import (
	"slices"

	"siterelay/devices"
)

// Why a hub shows a site as unknown. A site that is offline has the reason SiteUnreachable.
const (
	// SiteDuplicate means that two gateways use the site's name.
	SiteDuplicate = "duplicate_site"
	// SiteOutOfSync means that the gateway is running, but the hub lacks some of its events.
	SiteOutOfSync = "out_of_sync"
	// SiteTooLarge means that the site has more than the hub takes from one site.
	SiteTooLarge = "too_large"
	// SiteNotJoined means that the site was added, and its gateway has never spoken. That is no trouble.
	SiteNotJoined = "not_joined"
)

// Site is the data of a site.status event. In site.removed only ID and Site are set.
type Site struct {
	// ID and Site are both the site's name, so that a client can treat it as it treats a device.
	ID      string        `json:"id"`
	Site    string        `json:"site"`
	State   devices.State `json:"state"`
	Reasons []string      `json:"reasons,omitempty"`
	Detail  string        `json:"detail,omitempty"`
	Since   int64         `json:"since"`
	// Version is the gateway's.
	Version string `json:"version,omitempty"`
	// MaxRole is the highest role that the gateway gives a user of the hub.
	MaxRole string `json:"max_role,omitempty"`
	// TakesGroups says that the gateway keeps a user of the hub to their groups.
	TakesGroups bool `json:"takes_groups,omitempty"`
	// TakesCommands says that the gateway runs the commands that a hub carries to it.
	TakesCommands bool `json:"takes_commands,omitempty"`
	// Cannot lists what the gateway is too old for, from commands, config, groups and site_maintenance.
	Cannot []string `json:"cannot,omitempty"`
	// SiteMaintenance is set while the whole site is in maintenance.
	SiteMaintenance *SiteMaintenance `json:"site_maintenance,omitempty"`
	// Expected marks a site that is offline outside its own opening hours, or during its SiteMaintenance.
	Expected bool         `json:"expected,omitempty"`
	Notices  []SiteNotice `json:"notices,omitempty"`
	// Config says whether the hub's config files for the site are in force there.
	Config SiteConfig `json:"config,omitzero"`
}

// The states of a SiteConfig.
const (
	// ConfigApplied means that exactly the wanted files are in force, which may be none.
	ConfigApplied = "applied"
	// ConfigPending means that the gateway has yet to get them, or to say so.
	ConfigPending = "pending"
	// ConfigRefused means that the gateway will not put them in force.
	ConfigRefused = "refused"
	// ConfigUnmanaged means that the gateway has not opted in, or is too old to.
	ConfigUnmanaged = "unmanaged"
)

// SiteConfig is how a site stands with the hub's config files.
type SiteConfig struct {
	State string `json:"state"`
	// Error says why it is refused, or what keeps it pending.
	Error string `json:"error"`
}

// NotJoined reports whether the site still waits for its first gateway.
func (s Site) NotJoined() bool { return slices.Contains(s.Reasons, SiteNotJoined) }

// SiteNotice is a problem at a site's gateway that leaves its state current.
type SiteNotice struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}
