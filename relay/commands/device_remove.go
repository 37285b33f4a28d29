package commands

import (
	"siterelay/relay/event"
	"siterelay/relay/tokens"
)

// deviceRemove removes a device that came by its own report, with its note. Its next report brings it back.
func deviceRemove() handler {
	return handler{name: "device.remove", role: tokens.Admin, args: &deviceRemoveArgs{}}
}

type deviceRemoveArgs struct {
	Device string `json:"device"`
}

func (a *deviceRemoveArgs) entity() string { return event.DevicePrefix + a.Device }

func (a *deviceRemoveArgs) target() *string { return &a.Device }

func (a *deviceRemoveArgs) apply(c *call) error {
	d, err := c.findDevice(a.Device)
	if err != nil {
		return err
	}
	if d.IsConfigured() {
		return refuse(Conflict, "%s is in the config: take it out there and reload", d.ID)
	}
	c.gateway.Remove(c.tx, d, c.origin())
	return nil
}
