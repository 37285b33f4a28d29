package simulation

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"siterelay/devices"
	"siterelay/relay"
	"siterelay/relay/event"
	"siterelay/rtc/client"
)

// sight is what one start of the gateway can know of its devices. It comes from what the world did, never from the relay's set.
type sight struct {
	// spells begin at the start and at the end of each freeze.
	spells []spell
	// fresh means that the database was empty, so there was no old state to confirm at the start.
	fresh bool
}

type spell struct {
	from time.Duration
	// heard has, for each device that was heard from, the seq that shows what it first said.
	heard map[string]int64
}

func newSight(now time.Duration, stored *truth) sight {
	s := sight{fresh: stored.head() == 0}
	s.lose(now)
	return s
}

func (s *sight) lose(now time.Duration) {
	s.spells = append(s.spells, spell{from: now, heard: map[string]int64{}})
}

// hear counts for earlier spells too: a client that has yet to learn of a freeze may already get what came after it.
func (s *sight) hear(id string, seq int64) {
	for _, spell := range s.spells {
		if _, before := spell.heard[id]; !before {
			spell.heard[id] = seq
		}
	}
}

// spellAt gives the spell that a moment lies in, and whether any state is older than that spell.
func (s *sight) spellAt(at time.Duration) (found spell, hasOldState bool) {
	i := len(s.spells) - 1
	for i > 0 && s.spells[i].from > at {
		i--
	}
	return s.spells[i], i > 0 || !s.fresh
}

func (w *world) addPolledDevices() {
	count := pick(w, 0, 2, 4)
	// Enough long ids for two pages, where the log can hold their first events.
	if w.limits.KeepEvents > 1000 && w.chance(0.1) {
		count = 160
	}
	for i := range count {
		id := fmt.Sprintf("p%063d", i)
		w.polled = append(w.polled, id)
		w.limits.Site.Devices = append(w.limits.Site.Devices, relay.Device{ID: id, Kind: devices.Printer, Polled: true})
	}
}

func (w *world) poll() {
	if len(w.polled) > 0 {
		w.observe(pick(w, w.polled...), pick(w, devices.Online, devices.Online, devices.Offline))
	}
}

func (w *world) observe(id string, state devices.State) {
	w.readLog()
	g := w.gateway
	before := g.truth.head()
	g.relay.Observe(id, devices.Reading{State: state})
	w.readLog()
	seq := g.truth.latest[event.DevicePrefix+id].Seq
	w.logf("%s is polled, and is %s at seq %d", id, state, seq)
	spell, hasOldState := g.sight.spellAt(w.now())
	if _, heard := spell.heard[id]; hasOldState && !heard {
		w.happened[map[bool]string{true: "confirmed by an event", false: "confirmed with no event"}[seq > before]]++
	}
	g.sight.hear(id, seq)
}

// checkUnconfirmed fails a client that is live and shows, as confirmed, state from before its gateway last lost sight.
func (w *world) checkUnconfirmed(d *dashboard) {
	if d.core.Status(w.now()+d.clockOffset) != client.Live {
		return
	}
	marked := d.core.Unconfirmed()
	if len(marked) > 0 {
		w.happened["live with a device unconfirmed"]++
	}
	spell, hasOldState := d.current.gateway.sight.spellAt(d.vouchedAt)
	if !hasOldState {
		return
	}
	for _, id := range w.monitored() {
		_, isMarked := slices.BinarySearch(marked, id)
		seq, heard := spell.heard[id]
		if !isMarked && (!heard || seq > d.core.Cursor().Seq) && !w.showsSilence(d, id, spell) {
			w.failf("S17: client %d at seq %d shows %s as current; heard since %s: %t, at seq %d", d.number, d.core.Cursor().Seq, id, spell.from, heard, seq)
		}
	}
}

// mayHaveMissedWarning is true in the moment between a thaw and the relay's next round. No device is marked yet, and only a
// heartbeat's notice says that state is not current. No real link loses or reorders that heartbeat, but ours may.
func (w *world) mayHaveMissedWarning(a arrival) bool {
	spell, _ := a.link.gateway.sight.spellAt(a.sent)
	return w.lossy && spell.from > a.link.gateway.started && a.sent < spell.from+2*time.Second
}

// monitored lists the devices that the gateway hears from, or notices that it does not.
func (w *world) monitored() (ids []string) {
	for _, device := range w.limits.Site.Devices {
		if device.Polled || device.Silence > 0 {
			ids = append(ids, device.ID)
		}
	}
	return ids
}

// showsSilence reports whether a client shows a pushed device as silent, and the gateway has waited long enough to know that.
func (w *world) showsSilence(d *dashboard, id string, since spell) bool {
	pushed := w.limits.Site.Devices[0]
	return id == pushed.ID && w.now() >= since.from+pushed.Silence-time.Second && slices.ContainsFunc(d.core.State(), func(e event.Event) bool {
		return e.Entity == event.DevicePrefix+id && bytes.Contains(e.Data, []byte(`"`+devices.ReasonSilent+`"`))
	})
}

// confirmAll hears from every device, after which no client may go on doubting one.
func (w *world) confirmAll() {
	for _, id := range w.polled {
		w.observe(id, devices.Online)
	}
	w.await("every device to be confirmed", time.Second, func() bool {
		return w.converged() && !slices.ContainsFunc(w.dashboards, func(d *dashboard) bool { return len(d.core.Unconfirmed()) > 0 })
	})
}
