package agent

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"siterelay/devices"
	"siterelay/relay"
)

type report struct {
	Device string `json:"device"`
	devices.Reading
	Kind      devices.Kind `json:"kind,omitempty"`
	Name      string       `json:"name,omitempty"`
	Group     string       `json:"group,omitempty"`
	SilenceMS int64        `json:"silence_ms"`
	Boot      string       `json:"boot"`
	// A change has an ID and a Version. A heartbeat has neither, so that the gateway writes nothing;
	// it names the version that it Repeats.
	ID      string `json:"id,omitempty"`
	Version int64  `json:"version,omitempty"`
	Repeats int64  `json:"repeats,omitempty"`

	at time.Time
}

type result struct{ Result, Error string }

const (
	// maxBatch keeps a request under 1 MiB, at 8 KiB a report.
	maxBatch = 100
	// maxWaiting bounds one device's unsent changes. The oldest is dropped.
	maxWaiting = 16
)

// outbox holds what the gateway has yet to acknowledge.
type outbox struct {
	silence time.Duration
	log     *slog.Logger
	filled  chan struct{}
	// thawed asks for new readings, once the old ones are forgotten.
	thawed chan struct{}

	mu      sync.Mutex
	boot    string
	version int64 // one counter for all, so that a device that leaves and returns goes on rising
	entries map[string]*entry
	awake   time.Time // when this process last ran
}

type entry struct {
	Device
	latest   report // Version is 0 before the first reading
	waiting  []report
	beatDue  bool
	rejected string // the last rejection logged
}

func newOutbox(silence time.Duration, log *slog.Logger) *outbox {
	return &outbox{silence: silence, log: log, filled: make(chan struct{}, 1), thawed: make(chan struct{}, 1), boot: rand.Text(), awake: time.Now()}
}

func (o *outbox) set(list []Device) {
	o.mu.Lock()
	defer o.mu.Unlock()
	old := o.entries
	o.entries = make(map[string]*entry, len(list))
	for _, d := range list {
		e := old[d.ID]
		if e == nil || e.Fingerprint != d.Fingerprint {
			e = &entry{}
		}
		e.Device = d
		o.entries[d.ID] = e
	}
}

func (o *outbox) add(id string, reading devices.Reading) {
	reading = relay.MaskReading(reading)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.forgetIfFrozen()
	e := o.entries[id]
	if e == nil || e.latest.Version != 0 && reflect.DeepEqual(e.latest.Reading, reading) {
		return
	}
	o.version++
	e.latest = report{Reading: reading, ID: fmt.Sprintf("%s-%d", o.boot, o.version), Version: o.version, at: time.Now()}
	e.waiting = append(e.waiting[max(len(e.waiting)-maxWaiting+1, 0):], e.latest)
	signal(o.filled)
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// pulse must be called every heartbeat, so that a gap shows a freeze.
func (o *outbox) pulse() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.forgetIfFrozen()
}

// forgetIfFrozen drops every reading after a freeze or a suspend for which the gateway has called the devices silent.
// Repeating one would show it as current again.
func (o *outbox) forgetIfFrozen() {
	if devices.Elapsed(o.awake) > o.silence {
		for id, e := range o.entries {
			o.entries[id] = &entry{Device: e.Device, rejected: e.rejected}
		}
		signal(o.thawed)
	}
	o.awake = time.Now()
}

func (o *outbox) beat() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, e := range o.entries {
		e.beatDue = e.latest.Version != 0
	}
}

// next returns what to send, and keeps it until settle.
func (o *outbox) next() []report {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.forgetIfFrozen()
	var batch []report
	for _, id := range slices.Sorted(maps.Keys(o.entries)) {
		for _, r := range o.entries[id].due(o.silence) {
			if len(batch) == maxBatch {
				return batch
			}
			e := o.entries[id]
			r.Device, r.Kind, r.Name, r.Group = id, e.Kind, e.Name, e.Group
			r.Boot, r.SilenceMS = o.boot, o.silence.Milliseconds()
			batch = append(batch, r)
		}
	}
	return batch
}

func (e *entry) due(silence time.Duration) []report {
	// The gateway dates a report by its arrival, so after a long outage old changes would be false alarms.
	for len(e.waiting) > 1 && time.Since(e.waiting[1].at) > silence {
		e.waiting = e.waiting[1:]
	}
	if len(e.waiting) == 0 && e.beatDue && e.latest.Version != 0 {
		return []report{{Reading: e.latest.Reading, Repeats: e.latest.Version}}
	}
	return e.waiting
}

func (o *outbox) settle(batch []report, results []result) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i, sent := range batch {
		e, outcome := o.entries[sent.Device], results[i]
		if e == nil {
			continue
		}
		e.waiting = slices.DeleteFunc(e.waiting, func(r report) bool { return r.Version <= sent.Version })
		// A repeat does not end the gateway's "silent", so a heartbeat follows it at once.
		e.beatDue = sent.Version != 0 && (outcome.Result == "duplicate" || outcome.Result == "stale")
		if outcome.Error != "" && outcome.Error != e.rejected {
			o.log.Error("the gateway rejects a device", "device", sent.Device, "error", outcome.Error)
		}
		e.rejected = outcome.Error
		if outcome.Result == "stale" && sent.Repeats != 0 && sent.Boot == o.boot {
			o.log.Warn("another sender has reported this device; two agents may share its id", "device", sent.Device)
			o.boot = rand.Text()
		}
	}
}
