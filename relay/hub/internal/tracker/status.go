package tracker

import (
	"reflect"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/backhaul"
)

// What people are told about a site that is not online.
const (
	detailDuplicate   = "Two gateways use this site's name. Stop or rename one of them."
	detailUnreachable = "The site's gateway, or its line, is down."
	detailRefused     = "The site's gateway is running, but the NATS server refuses to store its changes."
	detailTooLarge    = "The site has more devices or text than the hub takes from one site."
	detailBehind      = "The site's gateway is running, but its changes have not all reached the hub."
)

// isOnline reports whether the site is shown as online. Its devices are masked whenever it is not.
func (s *Site) isOnline() bool { return s.status.State == devices.Online }

// currentState is the one rule for a site's state. The first case that holds wins.
func (s *Site) currentState() (state devices.State, reason, detail string) {
	switch {
	case s.arrival != arrived:
		return devices.Unknown, event.SiteNotJoined, s.arrival.detail()
	case s.isDuplicate():
		return devices.Unknown, event.SiteDuplicate, detailDuplicate
	case !s.isAlive():
		return devices.Offline, event.SiteUnreachable, detailUnreachable
	case s.gateway.staleReason != "":
		return devices.Unknown, devices.ReasonGatewayError, s.gateway.staleReason
	case s.gateway.refused:
		return devices.Unknown, event.SiteOutOfSync, detailRefused
	case s.isCopyCurrent():
		return devices.Online, "", ""
	case s.input.tooLarge:
		return devices.Unknown, event.SiteTooLarge, detailTooLarge
	case s.status.State == "" || s.status.NotJoined(): // the hub has only just met it
		return devices.Unknown, "", ""
	case s.isInGrace() && !s.isOnline(): // it keeps its status while it catches up
		return s.status.State, strings.Join(s.status.Reasons, ""), s.status.Detail
	default:
		return devices.Unknown, event.SiteOutOfSync, detailBehind
	}
}

// currentStatus gives the status that the site should have now.
func (s *Site) currentStatus() event.Site {
	state, reason, detail := s.currentState()
	status := event.Site{
		ID:          s.name,
		Site:        s.name,
		State:       state,
		Detail:      detail,
		Since:       s.status.Since,
		Version:     s.gateway.version,
		MaxRole:     s.gateway.maxRole,
		TakesGroups: s.gateway.takesGroups,
	}
	status.TakesCommands = s.gateway.takesCommands
	status.Config = s.configStatus()
	status.Cannot = s.gateway.cannot()
	status.SiteMaintenance = s.contents.maintenance.at(s.tracker.wallTime())
	if reason != "" {
		status.Reasons = []string{reason}
	}
	if state != s.status.State || !slices.Equal(status.Reasons, s.status.Reasons) {
		status.Since = s.tracker.wallTime()
	}
	if state == devices.Offline {
		status.Expected = status.SiteMaintenance != nil || s.isExpectedOffline()
	} else {
		status.Notices = s.gateway.notices
	}
	return status
}

func (s *Site) isStatusChange(status event.Site) bool { return !reflect.DeepEqual(status, s.status) }

// publishStatus writes a site.status event if the status has changed.
func (s *Site) publishStatus(tx Tx) {
	status := s.currentStatus()
	if !s.isStatusChange(status) {
		return
	}
	isNews := status.State != s.status.State || status.Detail != s.status.Detail
	if isNews && !status.NotJoined() {
		s.tracker.options.Log.Info("site changed", "site", s.name, "state", status.State, "reasons", status.Reasons)
	}
	s.status = status
	tx.Put(event.Event{Type: event.SiteStatus, Entity: event.SitePrefix + s.name, Data: backhaul.Encode(status)})
}
