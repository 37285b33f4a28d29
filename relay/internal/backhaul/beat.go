package backhaul

import (
	"time"

	"siterelay/relay/event"
	"siterelay/relay/tokens"
)

// BeatInterval is how often a site sends a Beat unasked.
const BeatInterval = 4 * time.Second

// What one Beat may hold.
const (
	// MaxGrants bounds the hub users that are connected to one site.
	MaxGrants      = 256
	MaxNotices     = 8
	MaxNoticeBytes = 500
)

// Beat says that a site is alive, and where its log ends.
type Beat struct {
	Head    event.Cursor `json:"head"`
	Version string       `json:"version"`
	// MaxRole is the highest role that the gateway gives a Guest.
	MaxRole tokens.Role `json:"max_role"`
	// StaleReason is why the gateway's own state is not current, or empty.
	StaleReason string `json:"trouble,omitempty"`
	// Grants are those of the guests connected to it, for their hubs to renew.
	Grants []string `json:"grants,omitempty"`

	// A gateway of the first release sends none of the rest.

	// TakesGroups says that it knows OrderConnectGroups.
	TakesGroups bool `json:"takes_groups,omitempty"`
	// TakesCommands says that it knows OrderTicket and OrderCommand.
	TakesCommands bool `json:"takes_commands,omitempty"`
	// Time is its wall clock, read before Head.
	Time int64 `json:"time,omitempty"`
	// Run numbers the present unbroken span in which it has been watching its devices, as in Coverage.
	Run int64 `json:"run,omitempty"`
	// HoursVersion is that of its hours and needs, as in Coverage. It only grows within an epoch.
	HoursVersion int64 `json:"hours_version,omitempty"`
	// ClockUntrusted is set while it counts as open whatever its hours say.
	ClockUntrusted bool `json:"clock_untrusted,omitempty"`
	// Host stands for one data folder in one boot of one machine. That has one gateway at a time, so a new epoch on the
	// same host is a restart and no clone.
	Host string `json:"host,omitempty"`
	// Stopping marks a gateway's last beat.
	Stopping bool `json:"stopping,omitempty"`
	// Unconfirmed lists the devices that are so at Head, by the time since when. If they would not fit, AllUnconfirmed
	// gives the earliest such time instead.
	Unconfirmed    map[int64][]string `json:"unconfirmed,omitempty"`
	AllUnconfirmed int64              `json:"all_unconfirmed,omitempty"`
	Notices        []event.SiteNotice `json:"notices,omitempty"`
	// Refused is set while the NATS server answers that it cannot store the site's events.
	Refused bool `json:"refused,omitempty"`
	// Config is nil unless the site takes config from a hub.
	Config *ConfigReport `json:"config,omitempty"`
}
