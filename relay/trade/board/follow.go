package board

import (
	"encoding/json"
	"strings"

	"siterelay/relay/event"
)

const (
	batchEvents = 1024
	batchBytes  = 1 << 20
	// Old events have to be decoded, so reading every device is the shorter way for a board that is further behind than
	// farBehind, and than one event for each devicesPerEvent devices.
	farBehind       = 4096
	devicesPerEvent = 4
)

// follow reads the log up to its head, with the unconfirmed devices as they were there.
func (b *Board) follow() {
	for {
		head, unconfirmed := b.position()
		isFar := b.unconfirmed == nil || head-b.seq > int64(max(farBehind, len(b.devices)/devicesPerEvent))
		if !isFar && b.readEvents(head, unconfirmed) {
			return
		}
		b.readState()
	}
}

// readEvents takes the list in its place among the events. It is false if the log cannot give them.
func (b *Board) readEvents(head int64, unconfirmed *event.Unconfirmed) bool {
	if !b.readUpTo(unconfirmed.Seq, unconfirmed) {
		return false
	}
	b.takeUnconfirmed(unconfirmed)
	return b.readUpTo(head, unconfirmed)
}

// position gives the log's head, and the list that held at it.
func (b *Board) position() (head int64, unconfirmed *event.Unconfirmed) {
	for {
		unconfirmed = b.options.Relay.Unconfirmed()
		head = b.options.Relay.Head().Seq
		if unconfirmed == b.options.Relay.Unconfirmed() {
			return head, unconfirmed
		}
	}
}

func (b *Board) readUpTo(seq int64, unconfirmed *event.Unconfirmed) bool {
	for b.seq < seq {
		records, err := b.options.Relay.After(b.seq, int(min(seq-b.seq, batchEvents)), batchBytes)
		if err != nil || len(records) == 0 {
			return false
		}
		for _, record := range records {
			b.apply(record, unconfirmed)
		}
		b.seq = records[len(records)-1].Seq
	}
	return true
}

// readState takes the relay's present state in place of the events that led to it.
// That state may be newer than seq. Each event holds a whole device, so reading some again does no harm.
func (b *Board) readState() {
	b.seq = b.options.Relay.Head().Seq
	if b.options.Hub != nil {
		b.readSites()
	}
	list := b.options.Relay.Devices()
	unconfirmed := b.options.Relay.Unconfirmed()
	for i := range list {
		b.putDevice(&list[i], 0, unconfirmed)
	}
	if len(b.devices) > len(list) {
		b.keepOnly(list)
	}
	b.takeUnconfirmed(unconfirmed)
}

func (b *Board) readSites() {
	for _, s := range b.sites {
		s.setStatus(event.Site{})
	}
	for _, record := range b.options.Relay.Snapshot().Events {
		b.applySite(record)
	}
}

func (b *Board) keepOnly(list []event.Device) {
	exists := make(map[string]bool, len(list))
	for i := range list {
		exists[list[i].ID] = true
	}
	for id := range b.devices {
		if !exists[id] {
			b.removeDevice(id, 0)
		}
	}
}

func (b *Board) apply(record event.Record, unconfirmed *event.Unconfirmed) {
	change, isDevice := record.DeviceChange()
	at := record.At
	if change.Hub {
		at = 0 // The device did not change then.
	}
	switch {
	case !isDevice:
		b.applySite(record)
	case change.Removed:
		b.removeDevice(change.Device.ID, at)
	default:
		b.putDevice(change.Device, at, unconfirmed)
	}
}

func (b *Board) applySite(record event.Record) {
	name, isSite := strings.CutPrefix(record.Entity(), event.SitePrefix)
	if !isSite {
		return
	}
	var e struct{ Data event.Site }
	_ = json.Unmarshal(record.JSON, &e) // the hub encoded it
	if e.Data.NotJoined() {
		return // It has no verdict until its gateway speaks.
	}
	b.site(name).setStatus(e.Data)
}

// takeUnconfirmed walks the old list and the new one, which are both sorted, for the ids that only one has.
func (b *Board) takeUnconfirmed(list *event.Unconfirmed) {
	if list == b.unconfirmed {
		return
	}
	var before []string
	if b.unconfirmed != nil {
		before = b.unconfirmed.IDs
	}
	b.unconfirmed = list
	for after := list.IDs; len(before)+len(after) > 0; {
		switch {
		case len(before) > 0 && len(after) > 0 && before[0] == after[0]:
			before = before[1:]
			after = after[1:]
		case len(after) == 0 || (len(before) > 0 && before[0] < after[0]):
			b.setUnconfirmed(before[0], false)
			before = before[1:]
		default:
			b.setUnconfirmed(after[0], true)
			after = after[1:]
		}
	}
}
