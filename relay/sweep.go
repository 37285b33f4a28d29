package relay

import (
	"cmp"
	"slices"

	"siterelay/devices"
)

// In milliseconds. A sweep looks at every device, so sweeps are kept apart even when many deadlines are close.
const (
	tickInterval = 1000
	minSweepGap  = 50
	maxSweepGap  = 5000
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
	if t.r.options.Mirror {
		return
	}
	closed := map[string]bool{}
	due := t.deviceIDs(func(e *entity) bool {
		group := e.device.Group
		if _, known := closed[group]; !known {
			closed[group] = w.site.closed(group, t.now)
		}
		state, _ := readingOf(e.device)
		silent, ended := t.fellSilent(e), t.passed(e.maintenanceEnds)
		return silent || ended || e.device.Expected != (state != devices.Online && w.site.excuses(e.device, closed[group], t.now))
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
