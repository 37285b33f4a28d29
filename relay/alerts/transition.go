package alerts

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"siterelay/devices"
	"siterelay/relay/event"
)

// tell sends a change if it is one for the receiver. It is false only when the worker must stop.
func (w *hookWorker) tell(ctx context.Context, c change) bool {
	entity, told := c.event.Entity, w.state.Told
	if c.removed() {
		return w.tellRemoval(ctx, c)
	}
	if told[entity] == "" && (c.State != devices.Online || c.urgent()) && w.isNew(c) {
		told[entity] = notRead
	}
	from := cmp.Or(told[entity], devices.Online)
	if from == notRead {
		from = devices.Unknown
	}
	delete(w.state.Withheld, entity)
	well := c.State == devices.Online && !c.urgent()
	if well && from == devices.Maintenance && c.among(w.relay.Unconfirmed().IDs) {
		w.state.Withheld[entity] = c.event
		return true
	}
	if c.excused() {
		return true
	}
	reasons, isNews := w.reasonsBefore(c).after(c)
	if c.State != from {
		reasons, isNews = reasonsOf(c), !well || told[entity] != notRead
	}
	if !isNews && told[entity] == notRead && c.State == devices.Unknown {
		return true
	}
	if isNews {
		message := hookMessage{Type: "device.transition", Site: w.site, From: from, To: c.State, Event: &c.event}
		if c.isSite() {
			message.Type = "site.transition"
		}
		if !w.deliver(ctx, c.event.ID, message) {
			return false
		}
	}
	told[entity], w.state.Reasons[entity] = c.State, reasons
	if c.State == devices.Online {
		delete(told, entity)
	}
	if well && len(reasons.Heard) == 0 {
		delete(w.state.Reasons, entity)
	}
	return true
}

// tellRemoval closes off trouble that the receiver has heard of, which would otherwise stay open for ever.
func (w *hookWorker) tellRemoval(ctx context.Context, c change) bool {
	entity := c.event.Entity
	from := w.state.Told[entity]
	if from != "" && from != notRead || len(w.state.Reasons[entity].Present) > 0 {
		if !w.deliver(ctx, c.event.ID, hookMessage{Type: c.event.Type, Site: w.site, From: cmp.Or(from, devices.Online), Event: &c.event}) {
			return false
		}
	}
	delete(w.state.Told, entity)
	delete(w.state.Reasons, entity)
	delete(w.state.Withheld, entity)
	return true
}

// reasonsBefore falls back on the log where the stored state has none.
func (w *hookWorker) reasonsBefore(c change) hookReasons {
	reasons, known := w.state.Reasons[c.event.Entity]
	if known || w.state.Told[c.event.Entity] != c.State {
		return reasons
	}
	if before, found := w.previous(c); found && !before.veiled() {
		return reasonsOf(before)
	}
	c.Reasons = slices.DeleteFunc(slices.Clone(c.Reasons), isUrgent)
	return reasonsOf(c)
}

// release sends what was withheld of the devices that have been confirmed as they were.
func (w *hookWorker) release(ctx context.Context) {
	for _, entity := range slices.Sorted(maps.Keys(w.state.Withheld)) {
		e, unconfirmed := w.state.Withheld[entity], w.relay.Unconfirmed()
		for _, c := range changesIn([]event.Record{event.Encode(e)}) {
			if unconfirmed.Seq <= w.state.Seq && !c.among(unconfirmed.IDs) && !w.tell(ctx, c) {
				w.state.Withheld[entity] = e
				return
			}
		}
	}
}

// isNew reports whether c is a device's first event, or its first since it was removed.
func (w *hookWorker) isNew(c change) bool {
	if c.event.Version == 1 {
		return true
	}
	before, found := w.previous(c) // One that is trimmed was most likely no removal.
	return found && before.removed()
}

func (w *hookWorker) previous(c change) (change, bool) {
	record, found, _ := w.relay.Previous(c.event.Seq) // One that cannot be read is as good as trimmed.
	if changes := changesIn([]event.Record{record}); found && len(changes) > 0 {
		return changes[0], true
	}
	return change{}, false
}
