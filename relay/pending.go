package relay

import (
	"maps"
	"slices"
	"sync"

	"siterelay/devices"
)

// pending holds what must reach the store however long that takes, so that probes never wait on storage.
// It is bounded by the number of devices: a newer reading replaces one that still waits.
type pending struct {
	mu sync.Mutex
	waiting
	// damage is corruption that someone met, and that the writer has yet to mend.
	damage error
}

type waiting struct {
	site     *Site
	readings map[string]devices.Reading
}

// Observe takes a polled device's reading. It never blocks, and an unchanged reading writes nothing.
func (r *Relay) Observe(id string, reading devices.Reading) {
	reading = fit(reading)
	r.pending.mu.Lock()
	if r.pending.readings == nil {
		r.pending.readings = map[string]devices.Reading{}
	}
	r.pending.readings[id] = reading
	r.pending.mu.Unlock()
	r.nudge()
}

func (p *pending) setSite(site Site) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.site = &site
}

func (p *pending) setDamage(damage error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.damage = damage
}

func (p *pending) damageFound() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.damage
}

func (p *pending) takeSite() *Site {
	p.mu.Lock()
	defer p.mu.Unlock()
	site := p.site
	p.site = nil
	return site
}

func (p *pending) take() waiting {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.waiting
	p.waiting = waiting{}
	return taken
}

// putBack returns what was not stored, behind anything newer. It reports whether there was any.
func (p *pending) putBack(w waiting) bool {
	if w.site == nil && len(w.readings) == 0 {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.site == nil {
		p.site = w.site
	}
	if len(w.readings) > 0 {
		maps.Copy(w.readings, p.readings)
		p.readings = w.readings
	}
	return true
}

// applyPending stages as much as fits one commit, and returns the rest.
func (t *txn) applyPending(w waiting) (left waiting) {
	if w.site != nil {
		t.configure(*w.site)
	}
	if t.r.writer.interrupted {
		t.markAllUnconfirmed()
	}
	for _, id := range slices.Sorted(maps.Keys(w.readings)) {
		switch {
		case !t.r.writer.site.devices[id].Polled:
		case t.full():
			if left.readings == nil {
				left.readings = map[string]devices.Reading{}
			}
			left.readings[id] = w.readings[id]
		default:
			d := t.draft(id)
			d.read(w.readings[id])
			t.update(d, t.causeOfReading(d))
			t.confirm(id)
		}
	}
	return left
}
