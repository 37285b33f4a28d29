package visible

import (
	"slices"

	"siterelay/relay"
	"siterelay/relay/event"
)

// staleMessage stands in for the words of a notice that must be shown, and that are not known to name nothing.
const staleMessage = "Device states are not current. Tell whoever looks after the gateway."

// namesNothing is true of the notices that bear on every device, and whose words never hold a device, a group or a person.
func namesNothing(code string) bool {
	return slices.Contains([]string{"store", "clock", "clock_unset", "nats", "nats_full"}, code)
}

// Notices gives those of the server's present ones that are seen.
func (v View) Notices() (seen []relay.Notice) {
	for _, notice := range v.relay.Notices() {
		if shown, isSeen := v.Notice(notice); isSeen {
			seen = append(seen, shown)
		}
	}
	return seen
}

// Notice gives a notice as it is shown, if it is. That state is not current is never hidden.
func (v View) Notice(notice relay.Notice) (shown relay.Notice, seen bool) {
	if !v.scope.LimitedToGroups() || namesNothing(notice.Code) {
		return notice, true
	}
	notice.Message = staleMessage
	return notice, notice.Stale
}

// Site gives a site's status on a hub, with only those of its gateway's notices that are seen.
func (v View) Site(site event.Site) event.Site {
	if v.scope.LimitedToGroups() {
		site.Notices = slices.DeleteFunc(slices.Clone(site.Notices), func(n event.SiteNotice) bool { return !namesNothing(n.Code) })
		site.Config.Error = "" // It may name any device.
	}
	return site
}
