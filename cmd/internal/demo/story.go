package demo

import (
	"maps"
	"math"
	"slices"
	"time"

	"siterelay/devices"
	"siterelay/devices/shop"
	"siterelay/relay/past"
	"siterelay/relay/totals"
)

// addStory adds all that happened at the market. It names no device, so that it follows the floor plan.
func (h *history) addStory() {
	for _, d := range h.devices {
		h.addLevels(d)
		h.add(h.start, d.report)
		for _, fault := range d.Faults {
			h.addRandomFaults(d, fault)
		}
		h.addFirstFault(d)
	}
	h.addPowerCuts()
	h.addNetworkOutage(19+h.earlier, 13*time.Hour+10*time.Minute, 17*time.Minute)
	h.addNetworkOutage(64+h.earlier, 10*time.Hour+40*time.Minute, 34*time.Minute)
	h.addGatewayOutage(5+h.earlier, 15*time.Hour+20*time.Minute, 25*time.Minute)
	h.addGatewayOutage(23+h.earlier, 7*time.Hour, 2*time.Hour+10*time.Minute)
	h.addGatewayOutage(71+h.earlier, 17*time.Hour, 5*time.Hour)
	h.addService(12+h.earlier, 9*time.Hour+30*time.Minute, 90*time.Minute)
}

// habitOf gives how often in a month a sound device has a fault, and how long that typically lasts.
func habitOf(kind devices.Kind, reason string) (perMonth float64, typical time.Duration) {
	switch reason {
	case devices.ReasonUnreachable, devices.ReasonNotPresent:
		if kind == devices.Terminal {
			return 4, 11 * time.Minute
		}
		return 1, 15 * time.Minute
	case "paper_out": // a roll change
		return 10, 25 * time.Second
	case "cover_open":
		return 3, 30 * time.Second
	case "paper_low", "battery_low":
		return 0.8, 30 * time.Minute
	case "supply_low":
		return 0, 0
	}
	return 1, 7 * time.Minute
}

// frailtyOf gives how many times as often as a sound one a model goes wrong.
func frailtyOf(model string) float64 {
	switch model {
	case "Handheld":
		return 3
	case "Receipt 58":
		return 2
	}
	return 1
}

func (h *history) addRandomFaults(d *pastDevice, fault shop.Fault) {
	perMonth, typical := habitOf(d.Kind, fault.Reason)
	for daysAgo := range h.days + 1 {
		if h.random.Float64() < perMonth*frailtyOf(d.Model)/30 {
			h.addFault(d, fault, h.openTimeOn(daysAgo), h.lengthNear(typical))
		}
	}
}

func (h *history) openTimeOn(daysAgo int) time.Time {
	return h.timeOn(daysAgo, opensAt*time.Hour+time.Duration(h.random.Int64N(int64((closesAt-opensAt)*time.Hour))))
}

// lengthNear gives a length that is most often between half and twice the typical one.
func (h *history) lengthNear(typical time.Duration) time.Duration {
	return time.Duration(float64(typical) * math.Exp(0.6*h.random.NormFloat64())).Round(time.Second)
}

// addFirstFault begins the fault that the device has when the demo opens.
func (h *history) addFirstFault(d *pastDevice) {
	if fault, has := d.fault(d.FirstFault); has {
		ago := 4*time.Minute + time.Duration(h.random.Int64N(int64(10*time.Minute)))
		h.addLastingFault(d, fault, h.now.Add(-ago))
	}
}

// addPowerCuts now and then takes a whole group off the network, so that even a stall with two terminals loses some minutes.
func (h *history) addPowerCuts() {
	const daysBetween = 6
	for daysAgo := 2; daysAgo < h.days; daysAgo += daysBetween {
		group := h.devices[h.random.IntN(len(h.devices))].Group
		h.addUnreachable(h.openTimeOn(daysAgo), h.lengthNear(3*time.Minute), func(d *pastDevice) bool { return d.Group == group })
	}
}

// addNetworkOutage stops the whole market.
func (h *history) addNetworkOutage(daysAgo int, sinceMidnight, length time.Duration) {
	h.addUnreachable(h.timeOn(daysAgo, sinceMidnight), length, func(*pastDevice) bool { return true })
}

func (h *history) addUnreachable(from time.Time, length time.Duration, affects func(*pastDevice) bool) {
	for _, d := range h.devices {
		if fault, can := d.fault(devices.ReasonUnreachable); can && affects(d) {
			h.addFault(d, fault, from, length)
		}
	}
}

func (h *history) addGatewayOutage(daysAgo int, sinceMidnight, length time.Duration) {
	from := h.timeOn(daysAgo, sinceMidnight)
	h.add(from, (*past.Gateway).SwitchOff)
	h.add(from.Add(length), (*past.Gateway).SwitchOn)
}

// addService has the last device of the plan under maintenance.
func (h *history) addService(daysAgo int, sinceMidnight, length time.Duration) {
	id := h.devices[len(h.devices)-1].ID
	from := h.timeOn(daysAgo, sinceMidnight)
	h.add(from, func(g *past.Gateway) {
		g.Command("back-office", "maintenance.start", map[string]any{"device": id, "reason": "Yearly service"})
	})
	h.add(from.Add(length), func(g *past.Gateway) { g.Command("back-office", "maintenance.end", map[string]any{"device": id}) })
}

func (h *history) addLevels(d *pastDevice) {
	for _, name := range slices.Sorted(maps.Keys(d.Levels)) {
		d.levels[name] = d.Levels[name]
		if totals.IsSupply(name) {
			h.addSupply(d, name)
		}
	}
}

// addSupply works back from the level that the simulator reports, by the steps in which a gateway publishes one.
// It leaves the device at the level that it had at the start.
func (h *history) addSupply(d *pastDevice, name string) {
	const step = 5
	daysPerStep := 3 + h.random.IntN(4)
	level := d.Levels[name]
	for daysAgo := 1; daysAgo < h.days; daysAgo += daysPerStep + h.random.IntN(2) {
		reached := level
		h.add(h.openTimeOn(daysAgo), func(g *past.Gateway) {
			// The gateway may keep the map that it was given.
			d.levels = maps.Clone(d.levels)
			d.levels[name] = reached
			d.report(g)
		})
		level += step
		if level > 100 {
			level -= 100 // It was refilled then.
		}
	}
	d.levels[name] = level
}
