package commands

import (
	"siterelay/relay/event"
	"siterelay/relay/tokens"
)

// deviceCheck has a polled device read now. It does not wait for the reading.
func deviceCheck() handler {
	return handler{name: "device.check", role: tokens.Operator, args: &deviceCheckArgs{}}
}

type deviceCheckArgs struct {
	Device string `json:"device"`
}

func (a *deviceCheckArgs) entity() string { return event.DevicePrefix + a.Device }

func (a *deviceCheckArgs) target() *string { return &a.Device }

func (a *deviceCheckArgs) apply(c *call) error {
	d, err := c.findDevice(a.Device)
	if err != nil {
		return err
	}
	polled := c.gateway.RequestProbe(d.ID)
	if !polled {
		return refuse(Conflict, "%s reports by itself, so the gateway cannot ask it", d.ID)
	}
	return nil
}
