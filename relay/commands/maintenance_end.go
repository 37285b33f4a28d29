package commands

import (
	"siterelay/relay/event"
	"siterelay/relay/internal/rules"
	"siterelay/relay/tokens"
)

// maintenanceEnd lets a device show its reading again. It succeeds if the device is under no maintenance.
func maintenanceEnd() handler {
	return handler{name: "maintenance.end", role: tokens.Operator, args: &maintenanceEndArgs{}}
}

type maintenanceEndArgs struct {
	Device        string           `json:"device"`
	IfMaintenance *seenMaintenance `json:"if_maintenance"`
}

func (a *maintenanceEndArgs) entity() string { return event.DevicePrefix + a.Device }

func (a *maintenanceEndArgs) target() *string { return &a.Device }

func (a *maintenanceEndArgs) translate(held Held) { a.IfMaintenance.translate(held.device()) }

func (a *maintenanceEndArgs) apply(c *call) error {
	d, err := c.findDevice(a.Device)
	if err != nil || d.Maintenance == nil {
		return err
	}
	if d.Maintenance.WholeSite {
		return refuse(Conflict, "%s is in maintenance with the whole site, which ends only for all devices together", d.ID)
	}
	if err := a.IfMaintenance.check(d); err != nil {
		return err
	}
	draft := rules.Edit(d)
	draft.EndMaintenance()
	c.update(draft)
	return nil
}
