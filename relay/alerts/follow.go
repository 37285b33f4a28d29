package alerts

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/relay/event"
)

const (
	batchEvents = 256
	batchBytes  = 256 << 10
	// readRetry is the wait after the database could not be read.
	readRetry = time.Second
)

// A hub's words for a whole site.
const (
	siteStatus            = "site.status"
	siteRemoved           = "site.removed"
	reasonSiteUnreachable = "site_unreachable"
)

// change is an event about a device, or on a hub about a site.
type change struct {
	event.Device
	event event.Event
}

func changesIn(records []event.Record) []change {
	var changes []change
	for _, record := range records {
		e, err := record.Decode()
		c := change{event: e}
		relevant := e.Type == event.DeviceStatus || e.Type == siteStatus || e.Type == event.DeviceRemoved || e.Type == siteRemoved
		if err == nil && relevant && json.Unmarshal(e.Data, &c.Device) == nil {
			changes = append(changes, c)
		}
	}
	return changes
}

func (c change) removed() bool { return event.Removes(c.event.Type) }
func (c change) isSite() bool  { return !strings.HasPrefix(c.event.Entity, event.DevicePrefix) }

// veiled marks a device that the hub cannot see.
func (c change) veiled() bool {
	return !c.isSite() && slices.Contains(c.Reasons, reasonSiteUnreachable)
}

// excused marks a state that is nobody's fault at the device: the shop is shut, or the hub cannot see it.
// An older gateway calls even an urgent reason expected.
func (c change) excused() bool { return c.Expected && !c.urgent() || c.veiled() }

// removal stands for the event that took an entity away, when the log no longer has it.
func removal(entity, name string) change {
	_, id, _ := strings.Cut(entity, "/")
	c := change{event.Device{ID: id, Name: name}, event.Event{Entity: entity, Type: event.DeviceRemoved}}
	if c.isSite() {
		c.event.Type = siteRemoved
	}
	c.event.Data, _ = event.Marshal(c.Device) // Strings always encode.
	return c
}

// among reports whether c is about one of the devices with these ids, which are sorted.
func (c change) among(ids []string) bool {
	_, found := slices.BinarySearch(ids, c.ID)
	return found && !c.isSite()
}

// unread marks a device that has given no reading yet.
func (c change) unread() bool {
	return c.State == devices.Unknown && len(c.Reasons) == 0 && c.Detail == ""
}

// current gives the latest change of everything that exists, oldest first, and the position of that state.
func (a *Alerter) current() ([]change, int64) {
	snapshot := a.relay.Snapshot()
	return changesIn(snapshot.Events), snapshot.Seq
}

// checkpoint is a worker's durable memory.
type checkpoint struct {
	*Alerter
	key   string
	saved []byte
}

// load reports whether there was a value.
func (c *checkpoint) load(value any) bool {
	c.saved = c.relay.Checkpoint(c.key)
	return json.Unmarshal(c.saved, value) == nil
}

// save writes value unless it is already stored, and reports whether it is stored now.
// A full disk stops no alert: the worker goes on from memory, and the relay reports the fault.
func (c *checkpoint) save(value any) bool {
	encoded, err := json.Marshal(value)
	if err != nil || bytes.Equal(encoded, c.saved) {
		return err == nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if err := c.relay.SaveCheckpoint(ctx, c.key, encoded); err != nil {
		return false
	}
	c.saved = encoded
	return true
}
