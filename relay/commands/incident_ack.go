package commands

import (
	"slices"

	"siterelay/relay/event"
	"siterelay/relay/internal/rules"
	"siterelay/relay/tokens"
)

const maxAcks = 32

// incidentAck says that the caller is on a device's incident.
func incidentAck() handler {
	return handler{name: "incident.ack", role: tokens.Operator, args: &incidentAckArgs{}}
}

type incidentAckArgs struct {
	Device string `json:"device"`
	// IfIncident is the Since of the incident that the caller means. Nil takes whichever is open.
	IfIncident *int64 `json:"if_incident"`
}

func (a *incidentAckArgs) entity() string { return event.DevicePrefix + a.Device }

func (a *incidentAckArgs) target() *string { return &a.Device }

// translate moves IfIncident back to the site's clock, if it is that of the hub's copy.
func (a *incidentAckArgs) translate(held Held) {
	copied := held.device()
	if a.IfIncident != nil && copied.Incident != nil && *a.IfIncident == copied.Incident.Since {
		*a.IfIncident -= copied.ClockShift
	}
}

func (a *incidentAckArgs) apply(c *call) error {
	d, err := c.findDevice(a.Device)
	if err != nil {
		return err
	}
	isCallers := func(ack event.Ack) bool { return ack.By == c.Actor }
	switch incident := d.Incident; {
	case a.IfIncident != nil && (incident == nil || incident.Since != *a.IfIncident):
		return refuse(Conflict, "the incident on %s has ended", d.ID)
	case incident == nil:
		return refuse(Conflict, "%s is online, so it has no incident", d.ID)
	case slices.ContainsFunc(incident.Acks, isCallers):
		return nil
	case len(incident.Acks) >= maxAcks:
		return refuse(Conflict, "%d people are already on this incident", maxAcks)
	}
	draft := rules.Edit(d)
	draft.Acknowledge(c.Actor, c.tx.Now.Wall)
	c.update(draft)
	return nil
}
