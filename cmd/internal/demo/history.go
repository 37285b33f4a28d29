package demo

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"siterelay/config"
	"siterelay/devices"
	"siterelay/devices/shop"
	"siterelay/relay/past"
	"siterelay/relay/setup"
)

// historyDays is how far back the market's simulated history goes.
const historyDays = 120

const (
	day = 24 * time.Hour
	// The market kept these hours until shortly before the demo. From then on it is always open.
	opensAt, closesAt = 8, 20
	pastHours         = "[hours]\nmon-sun = \"08:00-20:00\"\n"
	alwaysOpenFor     = time.Hour
)

// historyOf says whose past to write. The seed is fixed, so that every demo tells the same story.
type historyOf struct {
	plan []shop.Device
	days int
	seed uint64
	// earlier moves the outages back by some days, so that the shops of a chain do not all have them at once.
	earlier int
}

func marketHistory() historyOf { return historyOf{plan: shop.Plan(), days: historyDays, seed: 13} }

func noVariables(string) (string, bool) { return "", false }

// write gives an empty folder that past, up to now.
func (of historyOf) write(dir string, now time.Time) error {
	const file = "history.toml"
	cfg, err := config.Load(config.Sources{File: file, Edits: map[string]string{file: pastHours}, Env: noVariables, FilesOnly: true})
	if err != nil {
		return err
	}
	var alwaysOpen setup.Shop
	for _, d := range of.plan {
		device := setup.Device{ID: d.ID, Name: d.Name, Kind: d.Kind, Group: d.Group, Polled: true}
		device.Details.Model = modelOf(d)
		alwaysOpen.Devices = append(alwaysOpen.Devices, device)
	}
	withHours := alwaysOpen
	withHours.Hours = cfg.Hours
	withHours.TradingHours = cfg.Hours.WithoutGrace()

	h := newHistory(of, now.In(cfg.Hours.Zone()))
	h.add(now.Add(-alwaysOpenFor), func(g *past.Gateway) { g.Configure(alwaysOpen) })
	h.addStory()
	return past.Write(dir, withHours, h.start, h.play)
}

// history is a script in the making. story.go says what happens in it.
type history struct {
	start, now time.Time
	days       int
	earlier    int
	random     *rand.Rand
	devices    []*pastDevice
	steps      []step
}

type step struct {
	at time.Time
	do func(*past.Gateway)
}

// pastDevice is a device as the script has left it so far.
type pastDevice struct {
	shop.Device
	levels map[string]int
	// faults may overlap. It reports the newest.
	faults []shop.Fault
}

func newHistory(of historyOf, now time.Time) *history {
	h := &history{now: now, days: of.days, earlier: of.earlier, random: rand.New(rand.NewPCG(of.seed, 0))}
	h.start = h.timeOn(h.days, 0)
	for _, planned := range of.plan {
		d := &pastDevice{Device: planned, levels: map[string]int{}}
		h.devices = append(h.devices, d)
	}
	return h
}

// timeOn gives a time by the wall clock, some days before today.
func (h *history) timeOn(daysAgo int, sinceMidnight time.Duration) time.Time {
	year, month, date := h.now.Date()
	return time.Date(year, month, date-daysAgo, 0, 0, int(sinceMidnight.Seconds()), 0, h.now.Location())
}

// add leaves out a step from before a short history's start.
func (h *history) add(at time.Time, do func(*past.Gateway)) {
	if !at.Before(h.start) {
		h.steps = append(h.steps, step{at, do})
	}
}

// addFault leaves out one that would last into the final hour, which belongs to the faults that the demo opens with.
func (h *history) addFault(d *pastDevice, fault shop.Fault, from time.Time, length time.Duration) {
	if from.Add(length).After(h.now.Add(-alwaysOpenFor)) {
		return
	}
	h.addLastingFault(d, fault, from)
	h.add(from.Add(length), func(g *past.Gateway) {
		i := slices.Index(d.faults, fault)
		d.faults = slices.Delete(d.faults, i, i+1)
		d.report(g)
	})
}

func (h *history) addLastingFault(d *pastDevice, fault shop.Fault, from time.Time) {
	h.add(from, func(g *past.Gateway) {
		d.faults = append(d.faults, fault)
		d.report(g)
	})
}

func (h *history) play(g *past.Gateway) {
	slices.SortStableFunc(h.steps, func(a, b step) int { return cmp.Compare(a.at.UnixNano(), b.at.UnixNano()) })
	for _, s := range h.steps {
		g.AdvanceTo(s.at)
		s.do(g)
	}
	g.AdvanceTo(h.now)
}

// report gives the gateway the reading that the device's driver would.
func (d *pastDevice) report(g *past.Gateway) {
	reading := devices.Reading{State: devices.Online}
	if d.Model != "" {
		reading.Info = map[string]string{"model": d.Model}
	}
	if len(d.levels) > 0 {
		reading.Levels = d.levels
	}
	if len(d.faults) > 0 {
		newest := d.faults[len(d.faults)-1]
		reading.State = newest.State
		reading.Reasons = []string{newest.Reason}
	}
	g.Observe(d.ID, reading)
}

// fault finds one that the device can have.
func (d *pastDevice) fault(reason string) (shop.Fault, bool) {
	i := slices.IndexFunc(d.Faults, func(f shop.Fault) bool { return f.Reason == reason })
	if i < 0 {
		return shop.Fault{}, false
	}
	return d.Faults[i], true
}
