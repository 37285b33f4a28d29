package commands

import (
	"time"

	"siterelay/relay/event"
	"siterelay/relay/internal/rules"
	"siterelay/relay/tokens"
)

const (
	maxReasonCharacters = 500
	maxMaintenance      = 366 * 24 * time.Hour
)

// maintenanceStart puts a device under maintenance, in place of any that it has.
func maintenanceStart() handler {
	return handler{name: "maintenance.start", role: tokens.Operator, args: &maintenanceStartArgs{}}
}

type maintenanceStartArgs struct {
	Device string `json:"device"`
	Reason string `json:"reason"`
	// DurationMS is 0 for a maintenance with no end.
	DurationMS    int64            `json:"duration_ms"`
	IfMaintenance *seenMaintenance `json:"if_maintenance"`
}

func (a *maintenanceStartArgs) entity() string { return event.DevicePrefix + a.Device }

func (a *maintenanceStartArgs) target() *string { return &a.Device }

func (a *maintenanceStartArgs) check(unknownKeys []string) error {
	if a.DurationMS < 0 || a.DurationMS > maxMaintenance.Milliseconds() {
		return refuse(Invalid, "duration_ms must be from 0, for no end, to 366 days")
	}
	// A misspelt length would silence the device for good.
	if a.DurationMS == 0 && len(unknownKeys) > 0 {
		return refuse(Invalid, "args has the unknown key %q: the length is duration_ms, in milliseconds", unknownKeys[0])
	}
	return checkText("reason", a.Reason, maxReasonCharacters)
}

func (a *maintenanceStartArgs) translate(held Held) { a.IfMaintenance.translate(held.device()) }

func (a *maintenanceStartArgs) apply(c *call) error {
	d, err := c.findDevice(a.Device)
	if err != nil {
		return err
	}
	if err := a.IfMaintenance.check(d); err != nil {
		return err
	}
	draft := rules.Edit(d)
	draft.StartMaintenance(c.Actor, a.Reason, time.Duration(a.DurationMS)*time.Millisecond, c.tx.Now)
	c.update(draft)
	return nil
}

// seenMaintenance is the maintenance that the caller believes a device to have. The zero value is none.
type seenMaintenance struct {
	By     string `json:"by"`
	Reason string `json:"reason"`
	Until  int64  `json:"until"`
}

// translate moves Until back to the site's clock, if it is that of the hub's copy.
func (seen *seenMaintenance) translate(copied event.Device) {
	if seen != nil && seen.Until != 0 && copied.Maintenance != nil && seen.Until == copied.Maintenance.Until {
		seen.Until -= copied.ClockShift
	}
}

// check refuses if the device has another, so that nobody undoes a colleague's work unseen. A nil seen accepts any.
func (seen *seenMaintenance) check(d *rules.Device) error {
	var actual seenMaintenance
	if m := d.Maintenance; m != nil {
		actual = seenMaintenance{By: m.By, Reason: m.Reason, Until: m.Until}
	}
	switch {
	case seen == nil || *seen == actual:
		return nil
	case d.Maintenance != nil && d.Maintenance.WholeSite: // That goes on beside the device's own.
		return nil
	case d.Maintenance == nil:
		return refuse(Conflict, "the maintenance of %s has ended meanwhile", d.ID)
	}
	return refuse(Conflict, "%s has set another maintenance on %s meanwhile", actual.By, d.ID)
}
