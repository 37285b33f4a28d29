package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/card"
)

// What became of a report.
const (
	Applied   = "applied"
	Unchanged = "unchanged"
	Duplicate = "duplicate"
	Stale     = "stale"
	Rejected  = "rejected"
)

// Outcome answers one report. Version and Seq are those of the device's latest event.
type Outcome struct {
	Result  string `json:"result"`
	Version int64  `json:"version"`
	Seq     int64  `json:"seq"`
	Error   string `json:"error,omitempty"`
	// Ignored names the report's keys that mean nothing here, and Altered those whose text was not stored as it came.
	Ignored []string `json:"ignored,omitempty"`
	Altered []string `json:"altered,omitempty"`
}

const (
	rememberedBoots = 8
	// maxDeviceBytes keeps an event, with any acknowledgements and maintenance added later, inside one message.
	maxDeviceBytes = 48 << 10
)

// Report applies reports in order, and returns once their outcomes would survive a power cut.
func (r *Relay) Report(ctx context.Context, reports []Report) ([]Outcome, error) {
	outcomes := make([]Outcome, len(reports))
	readings := make([]devices.Reading, len(reports))
	reports = slices.Clone(reports)
	for i := range reports {
		err := reports[i].Refused
		if r.options.Mirror {
			err = errReadOnly
		}
		if err == nil {
			readings[i], err = reports[i].reading()
		}
		outcomes[i].Ignored = reports[i].ignored
		if err != nil {
			outcomes[i].Result, outcomes[i].Error = Rejected, err.Error()
			continue
		}
		outcomes[i].Altered = reports[i].clean(&readings[i])
	}
	err := r.do(ctx, len(reports), func(t *txn) {
		for i := range reports {
			t.report(&reports[i], readings[i], &outcomes[i])
		}
	})
	if err != nil {
		return nil, err
	}
	return outcomes, nil
}

// report completes an outcome, which may already be a rejection.
func (t *txn) report(p *Report, reading devices.Reading, outcome *Outcome) {
	if outcome.Result == "" {
		var err error
		if outcome.Result, err = t.applyReport(p, reading); err != nil {
			outcome.Result, outcome.Error = Rejected, err.Error()
		}
	}
	if e := t.entity(event.DevicePrefix + p.Device); e != nil {
		outcome.Version, outcome.Seq = e.version, e.record.Seq
	}
}

func (t *txn) applyReport(p *Report, reading devices.Reading) (string, error) {
	configured := t.r.writer.site.devices[p.Device]
	var known private
	e := t.device(p.Device)
	switch {
	case configured.Polled:
		return "", errors.New("the gateway polls this device itself")
	case e != nil:
		known = e.private
		t.noteSender(p)
	case card.Holds(p.Device):
		return "", errors.New("the device's id seems to be a payment card number, which must never be stored")
	case t.deviceCount >= t.r.options.MaxDevices:
		return "", fmt.Errorf("the gateway already has its limit of %d devices (status.max_devices)", t.r.options.MaxDevices)
	}
	var key uint64
	if p.ID != "" {
		key = digest(p.Device, p.ID)
		if _, repeated := t.r.writer.dedupe.find(reportIDs, key); repeated {
			return Duplicate, nil
		}
	}
	learnt, fresh := known.after(p)
	if !fresh {
		return Stale, nil
	}
	result, err := t.applyReading(p, configured, reading)
	if err != nil {
		return "", err
	}
	if p.ID != "" {
		t.r.writer.dedupe.stage(reportIDs, key, 0)
	}
	if !learnt.equal(known) {
		t.setPrivate(event.DevicePrefix+p.Device, learnt)
	}
	// A new device's sender is noted only now, so that a rejected report leaves nothing behind.
	if e == nil {
		t.noteSender(p)
	}
	t.confirm(p.Device)
	t.r.contacts.heard(p.Device, t.now)
	if silence := t.silence(p.Device, learnt); silence > 0 {
		t.sweepAt(t.now.mono + silence)
	}
	return result, nil
}

func (t *txn) applyReading(p *Report, configured Device, reading devices.Reading) (string, error) {
	d := t.draft(p.Device)
	d.read(reading)
	d.describe(cmp.Or(configured.Name, p.Name), cmp.Or(configured.Group, p.Group), cmp.Or(configured.Kind, p.Kind))
	next, changed := t.settle(d)
	if !changed {
		return Unchanged, nil
	}
	data := encode(next)
	if len(data) > maxDeviceBytes {
		return "", errors.New("the device's text would be over 48 KiB in all")
	}
	t.emitDevice(next, data, d.maintenanceEnds, t.causeOfReading(d))
	return Applied, nil
}

// after gives what is known of a sender once its report is taken, unless that report is stale.
func (known private) after(p *Report) (next private, fresh bool) {
	next = known
	if p.Boot != nil {
		boot := digest("", *p.Boot)
		switch i := slices.Index(known.Boots, boot); {
		case i < 0:
			next.Boots = append(slices.Clone(known.Boots[max(0, len(known.Boots)-rememberedBoots+1):]), boot)
			next.Counter = nil
		case i < len(known.Boots)-1:
			return known, false
		}
	}
	if p.Repeats != nil && next.Counter != nil && *p.Repeats < *next.Counter {
		return known, false
	}
	if p.Version != nil {
		if next.Counter != nil && *p.Version <= *next.Counter {
			return known, false
		}
		next.Counter = new(*p.Version)
	}
	if p.SilenceMS != nil {
		next.Silence = *p.SilenceMS
	}
	return next, true
}
