package probe

import (
	"slices"

	"siterelay/devices"
)

// Findings gathers the faults of a device that answered. The zero value reads as online.
type Findings struct {
	state   devices.State
	reasons []string
}

// Add notes a fault. The worst state wins: offline, then maintenance, unknown and degraded.
func (f *Findings) Add(state devices.State, reason string) {
	order := []devices.State{devices.Degraded, devices.Unknown, devices.Maintenance, devices.Offline}
	if slices.Index(order, state) > slices.Index(order, f.state) {
		f.state = state
	}
	f.reasons = append(f.reasons, reason)
}

// AddIf notes a fault when found is true.
func (f *Findings) AddIf(found bool, state devices.State, reason string) {
	if found {
		f.Add(state, reason)
	}
}

// Any reports whether a fault was noted.
func (f *Findings) Any() bool { return len(f.reasons) > 0 }

// Reading has the reasons sorted, unique and bounded. paper_out hides paper_low.
func (f *Findings) Reading() devices.Reading {
	if f.state == "" {
		return devices.Reading{State: devices.Online}
	}
	reasons := slices.Compact(slices.Sorted(slices.Values(f.reasons)))
	if slices.Contains(reasons, "paper_out") {
		reasons = slices.DeleteFunc(reasons, func(reason string) bool { return reason == "paper_low" })
	}
	return devices.Reading{State: f.state, Reasons: reasons[:min(len(reasons), devices.MaxReasons)]}
}
