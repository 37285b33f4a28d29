package commands

import (
	"time"

	"siterelay/relay/event"
	"siterelay/relay/internal/rules"
	"siterelay/relay/tokens"
)

// siteMaintenanceStart puts every device under maintenance, also those that come later, in place of any that the site has.
func siteMaintenanceStart() handler {
	return handler{name: "site_maintenance.start", role: tokens.Operator, args: &siteMaintenanceStartArgs{}, wholeSite: true}
}

// siteMaintenanceEnd leaves each device with the maintenance of its own, if any. It succeeds if the site is under none.
func siteMaintenanceEnd() handler {
	return handler{name: "site_maintenance.end", role: tokens.Operator, args: &siteMaintenanceArgs{}, wholeSite: true}
}

// siteMaintenanceArgs is all that the end takes.
type siteMaintenanceArgs struct {
	// Site may be left out at a gateway.
	Site string `json:"site"`
	// IfMaintenance's Until is not compared, since no one device says how a hub has moved it.
	IfMaintenance *seenMaintenance `json:"if_maintenance"`
}

func (a *siteMaintenanceArgs) entity() string { return event.SitePrefix + a.Site }

func (a *siteMaintenanceArgs) target() *string { return &a.Site }

func (a *siteMaintenanceArgs) apply(c *call) error {
	if err := a.checkCaller(c); err != nil || rules.SiteMaintenance(c.tx) == nil {
		return err
	}
	if err := a.checkSeen(c); err != nil {
		return err
	}
	c.gateway.EndSiteMaintenance(c.tx, c.origin())
	return nil
}

func (a *siteMaintenanceArgs) checkCaller(c *call) error {
	switch {
	case a.Site != "" && a.Site != c.Site:
		return refuse(NotFound, "there is no site %.64q: this is %s", a.Site, c.Site)
	case c.Scope.LimitedToGroups():
		return refuse(Forbidden, "a sign-in that is limited to groups cannot act on the whole site")
	}
	return nil
}

func (a *siteMaintenanceArgs) checkSeen(c *call) error {
	var actual event.SiteMaintenance
	if inForce := rules.SiteMaintenance(c.tx); inForce != nil {
		actual = *inForce
	}
	switch seen := a.IfMaintenance; {
	case seen == nil || (seen.By == actual.By && seen.Reason == actual.Reason):
		return nil
	case actual.By == "":
		return refuse(Conflict, "the maintenance of the site has ended meanwhile")
	}
	return refuse(Conflict, "%s has set another maintenance on the site meanwhile", actual.By)
}

type siteMaintenanceStartArgs struct {
	Site          string           `json:"site"`
	Reason        string           `json:"reason"`
	DurationMS    int64            `json:"duration_ms"`
	IfMaintenance *seenMaintenance `json:"if_maintenance"`
}

func (a *siteMaintenanceStartArgs) entity() string { return event.SitePrefix + a.Site }

func (a *siteMaintenanceStartArgs) target() *string { return &a.Site }

func (a *siteMaintenanceStartArgs) check([]string) error {
	if a.DurationMS <= 0 || a.DurationMS > maxMaintenance.Milliseconds() {
		return refuse(Invalid, "maintenance for a whole site needs an end: duration_ms must be above 0, and at most 366 days")
	}
	return checkText("reason", a.Reason, maxReasonCharacters)
}

func (a *siteMaintenanceStartArgs) apply(c *call) error {
	common := siteMaintenanceArgs{Site: a.Site, IfMaintenance: a.IfMaintenance}
	if err := common.checkCaller(c); err != nil {
		return err
	}
	if err := common.checkSeen(c); err != nil {
		return err
	}
	// Dashboards and hubs learn of it from the devices' events.
	if c.tx.Count(event.DevicePrefix) == 0 {
		return refuse(Conflict, "the site has no devices yet")
	}
	c.gateway.StartSiteMaintenance(c.tx, a.Reason, time.Duration(a.DurationMS)*time.Millisecond, c.origin())
	return nil
}
