package alerts

import (
	"encoding/json"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/relay/event"
)

// change is a status or removal event, decoded. On a hub it may be about a whole site, which alerts treat as a device.
// Channels share it, so whoever must alter one works on a clone.
type change struct {
	event.Device
	event event.Event
	// verdict is set in a change that stands for a row of the board.
	verdict *verdict
}

func (c *change) clone() *change { return new(*c) }

// decodeChanges leaves out the other kinds of event, and any that is malformed.
func decodeChanges(records []event.Record) []*change {
	var changes []*change
	for _, record := range records {
		if c, ok := decodeChange(record); ok {
			changes = append(changes, c)
		}
	}
	return changes
}

func decodeChange(record event.Record) (*change, bool) {
	e, err := record.Decode()
	if err != nil {
		return nil, false
	}
	return changeOf(e)
}

func changeOf(e event.Event) (*change, bool) {
	switch e.Type {
	case event.DeviceStatus, event.DeviceRemoved, event.SiteStatus, event.SiteRemoved:
		c := &change{event: e}
		err := json.Unmarshal(e.Data, &c.Device)
		return c, err == nil
	}
	return nil, false
}

// removalOf stands in for the event that removed an entity, when the log no longer has it.
func removalOf(entity, name string) *change {
	_, id, _ := strings.Cut(entity, "/")
	c := &change{Device: event.Device{ID: id, Name: name}, event: event.Event{Entity: entity, Type: event.DeviceRemoved}}
	if c.isSite() {
		c.event.Type = event.SiteRemoved
	}
	c.event.Data, _ = event.Marshal(c.Device) // Strings always encode.
	return c
}

func (c *change) isRemoval() bool { return event.Removes(c.event.Type) }
func (c *change) isSite() bool    { return strings.HasPrefix(c.event.Entity, event.SitePrefix) }
func (c *change) isNotice() bool  { return strings.HasPrefix(c.event.Entity, noticePrefix) }

// isTaken is true of trouble that somebody is on.
func (c *change) isTaken() bool {
	return (c.Incident != nil && len(c.Incident.Acks) > 0) || (c.verdict != nil && len(c.verdict.OnIt) > 0)
}

// isAttended counts a maintenance as well.
func (c *change) isAttended() bool { return c.isTaken() || c.Maintenance != nil }

// brief is the device without what no message has.
func (c *change) brief() event.Device {
	device := c.Device
	device.Info = nil
	device.Levels = nil
	device.Details = event.Details{}
	return device
}

// hasNoReading is true of a device that has only been configured, and of a site that has only been added.
func (c *change) hasNoReading() bool {
	return c.isNotJoined() || (c.State == devices.Unknown && len(c.Reasons) == 0 && c.Detail == "")
}

func (c *change) isNotJoined() bool {
	return c.isSite() && slices.Contains(c.Reasons, event.SiteNotJoined)
}

// isMasked is true of a device that a hub shows as unknown because it cannot reach the device's site.
func (c *change) isMasked() bool {
	return !c.isSite() && slices.Contains(c.Reasons, event.SiteUnreachable)
}

// isSuppressed is true of a state that is no fault of the device's: the shop is closed, or the hub cannot reach it.
// An older gateway marks even an urgent reason as expected, so that is checked here.
func (c *change) isSuppressed() bool {
	outOfHours := c.Expected && !c.isUrgent()
	return outOfHours || c.isMasked() || c.isNotJoined()
}

// isAmong reports whether c is about one of these devices. The ids must be sorted.
func (c *change) isAmong(ids []string) bool {
	_, found := slices.BinarySearch(ids, c.ID)
	return found && strings.HasPrefix(c.event.Entity, event.DevicePrefix)
}

// isUrgent is true of a change with a security or safety reason.
func (c *change) isUrgent() bool { return event.Urgent(c.actionableReasons()) }

// isAllClear is true of a change that asks nothing of anybody.
func (c *change) isAllClear() bool { return c.State == devices.Online && !c.isUrgent() }

// actionableReasons gives the reasons that ask something of people. Online or in maintenance, only urgent ones do.
func (c *change) actionableReasons() []string {
	all := c.Reasons
	if c.Maintenance != nil {
		all = c.Maintenance.Reasons
	}
	if c.State != devices.Online && c.State != devices.Maintenance {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(reason string) bool { return !isUrgentReason(reason) })
}

// actions gives what the change asks people to do, sorted.
func (c *change) actions() []string {
	var actions []string
	for _, reason := range c.actionableReasons() {
		actions = append(actions, actionFor(reason))
	}
	return union(actions, nil)
}
