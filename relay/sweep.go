package relay

import (
	"cmp"
	"slices"

	"siterelay/devices"
	"siterelay/relay/internal/card"
)

// In milliseconds. A sweep looks at every device, so sweeps are kept apart even when many deadlines are close.
const (
	tickInterval = 1000
	minSweepGap  = 50
	maxSweepGap  = 5000
	tidyInterval = 3_600_000
)

func (t *txn) sweepAt(mono int64) { t.r.writer.nextSweep = min(t.r.writer.nextSweep, mono) }

// silence gives a device's limit in milliseconds, or 0 for none.
func (t *txn) silence(id string, known private) int64 {
	configured := t.r.writer.site.devices[id]
	if configured.Polled {
		return 0
	}
	return cmp.Or(configured.Silence.Milliseconds(), known.Silence)
}

// sweep makes the changes that time alone causes: silence, the end of maintenance, opening and closing.
func (t *txn) sweep() {
	w := &t.r.writer
	if t.now.mono < w.nextSweep {
		return
	}
	w.nextSweep = t.now.mono + maxSweepGap
	t.keepClockFloor()
	t.recordHours()
	if t.r.options.Mirror {
		return
	}
	t.tidy()
	closed := map[string]bool{}
	due := t.deviceIDs(func(e *entity) bool {
		group := e.device.Group
		if _, known := closed[group]; !known {
			closed[group] = t.isClosed(group)
		}
		state, reasons := readingOf(e.device)
		silent, ended := t.fellSilent(e), t.passed(e.maintenanceEnds)
		return silent || ended || e.device.Expected != t.isExpected(state, reasons, e.device.Expected, closed[group])
	})
	for _, id := range due {
		if t.full() {
			w.nextSweep = 0
			break
		}
		d := t.draft(id)
		var by cause
		if t.fellSilent(t.device(id)) {
			d.read(devices.Reading{State: devices.Offline, Reasons: []string{devices.ReasonSilent}})
			by = t.causeOfReading(d)
			t.confirm(id)
		}
		if t.passed(d.maintenanceEnds) {
			d.Maintenance, d.maintenanceEnds = nil, 0
		}
		t.update(d, by)
	}
	w.nextSweep = max(w.nextSweep, t.now.mono+minSweepGap)
}

// tidy clears away, at the start and then each hour, what should no longer be stored.
func (t *txn) tidy() {
	w := &t.r.writer
	if t.now.mono < w.nextTidy {
		return
	}
	t.expireDeparted()
	t.removeOrphanNotes()
	// Format 1 stored what devices said as it came.
	for _, id := range t.deviceIDs(func(e *entity) bool { masked := card.MaskDevice(*e.device); return !sameDevice(e.device, &masked) }) {
		d := t.draft(id)
		d.Device = card.MaskDevice(d.Device)
		t.update(d, cause{})
	}
	if t.full() {
		w.nextSweep = 0
	} else {
		w.nextTidy = t.now.mono + tidyInterval
	}
}

func (t *txn) fellSilent(e *entity) bool {
	silence := t.silence(e.device.ID, e.private)
	if silence == 0 {
		return false
	}
	state, reasons := readingOf(e.device)
	if state == devices.Offline && slices.Equal(reasons, []string{devices.ReasonSilent}) && t.unconfirmedSince(e.device.ID) == 0 {
		return false
	}
	// While the gateway was held up or could not store, senders were turned away: that was not their silence.
	return t.passed(max(t.r.contacts.get(e.device.ID).quietSince, t.r.writer.recovered) + silence)
}

// passed reports whether a deadline has come, and otherwise books a sweep for it. Zero never comes.
func (t *txn) passed(deadline int64) bool {
	if deadline > t.now.mono {
		t.sweepAt(deadline)
	}
	return deadline != 0 && deadline <= t.now.mono
}
