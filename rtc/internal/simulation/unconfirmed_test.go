package simulation

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/setup"
	"siterelay/rtc/client"
)

// watchLog is what one start of the gateway can know of its devices. It comes from what the world did, never from the relay's set.
type watchLog struct {
	// periods begin at the start and at the end of each freeze.
	periods []period
	// fresh means that the database was empty, so there was no old state to confirm at the start.
	fresh bool
}

// period is a time during which the gateway ran without a break.
type period struct {
	from time.Duration
	// firstSeen has, for each device that was heard from, the seq that shows what it first said.
	firstSeen map[string]int64
}

func newWatchLog(now time.Duration, stored *truth) watchLog {
	s := watchLog{fresh: stored.head() == 0}
	s.startPeriod(now)
	return s
}

func (s *watchLog) startPeriod(now time.Duration) {
	s.periods = append(s.periods, period{from: now, firstSeen: map[string]int64{}})
}

// recordSeen counts for earlier periods too: a client that has yet to learn of a freeze may already get what came after it.
func (s *watchLog) recordSeen(id string, seq int64) {
	for _, period := range s.periods {
		if _, before := period.firstSeen[id]; !before {
			period.firstSeen[id] = seq
		}
	}
}

// periodAt gives the period that a moment lies in, and whether any state is older than that period.
func (s *watchLog) periodAt(at time.Duration) (found period, hasOldState bool) {
	i := len(s.periods) - 1
	for i > 0 && s.periods[i].from > at {
		i--
	}
	return s.periods[i], i > 0 || !s.fresh
}

func (w *world) addPolledDevices() {
	count := pick(w, 0, 2, 4)
	// Enough long ids for two pages, where the log can hold their first events.
	if w.relayOptions.KeepEvents > 1000 && w.chance(0.1) {
		count = 160
	}
	for i := range count {
		id := fmt.Sprintf("p%063d", i)
		w.polled = append(w.polled, id)
		w.relayOptions.Setup.Devices = append(w.relayOptions.Setup.Devices, setup.Device{ID: id, Kind: devices.Printer, Polled: true})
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
	period, hasOldState := g.watchLog.periodAt(w.now())
	if _, heard := period.firstSeen[id]; hasOldState && !heard {
		if seq > before {
			w.happened["confirmed by an event"]++
		} else {
			w.happened["confirmed with no event"]++
		}
	}
	g.watchLog.recordSeen(id, seq)
}

// checkUnconfirmed fails a client that is live and shows, as confirmed, state from before its gateway last started or thawed.
func (w *world) checkUnconfirmed(d *dashboard) {
	if d.core.Status(w.now()+d.clockOffset) != client.Live {
		return
	}
	marked := d.core.Unconfirmed()
	if len(marked) > 0 {
		w.happened["live with a device unconfirmed"]++
	}
	period, hasOldState := d.current.gateway.watchLog.periodAt(d.currentAsOf)
	if !hasOldState {
		return
	}
	for _, id := range w.monitored() {
		_, isMarked := slices.BinarySearch(marked, id)
		seq, heard := period.firstSeen[id]
		if !isMarked && (!heard || seq > d.core.Cursor().Seq) && !w.showsSilence(d, id, period) {
			w.failf("S17: client %d at seq %d shows %s as current; heard since %s: %t, at seq %d", d.number, d.core.Cursor().Seq, id, period.from, heard, seq)
		}
	}
}

// mayHaveMissedWarning is true in the moment between a thaw and the relay's next commit. No device is marked yet, and only a
// heartbeat's notice says that state is not current. No real link loses or reorders that heartbeat, but ours may.
func (w *world) mayHaveMissedWarning(a arrival) bool {
	period, _ := a.link.gateway.watchLog.periodAt(a.sent)
	return w.lossy && period.from > a.link.gateway.started && a.sent < period.from+2*time.Second
}

// monitored lists the devices that the gateway hears from, or notices that it does not.
func (w *world) monitored() (ids []string) {
	for _, device := range w.relayOptions.Setup.Devices {
		if device.Polled || device.Silence > 0 {
			ids = append(ids, device.ID)
		}
	}
	return ids
}

// showsSilence reports whether a client shows a pushed device as silent, and the gateway has waited long enough to know that.
func (w *world) showsSilence(d *dashboard, id string, since period) bool {
	pushed := w.relayOptions.Setup.Devices[0]
	if id != pushed.ID || w.now() < since.from+pushed.Silence-time.Second {
		return false
	}
	return slices.ContainsFunc(d.core.State(), func(e event.Event) bool {
		return e.Entity == event.DevicePrefix+id && bytes.Contains(e.Data, []byte(`"`+devices.ReasonSilent+`"`))
	})
}

// confirmAll hears from every device, after which no client may still show one as unconfirmed.
func (w *world) confirmAll() {
	for _, id := range w.polled {
		w.observe(id, devices.Online)
	}
	w.await("every device to be confirmed", time.Second, func() bool {
		return w.converged() && !slices.ContainsFunc(w.dashboards, func(d *dashboard) bool { return len(d.core.Unconfirmed()) > 0 })
	})
}
