package probe

import (
	"slices"

	"siterelay/devices"
)

// maxCarried ends a warning that nothing confirms: some terminals say "please wait" until the next sale.
const maxCarried = 10

// Warnings carries a device's warnings over the answers that say "busy" in their place. A sale does not
// charge a battery or change a roll, and must cause no event.
type Warnings struct {
	reasons []string
	detail  string
	carried int
}

// Carry is given every answer. It adds the earlier warnings to one that is busy.
func (w *Warnings) Carry(answer devices.Reading, busy bool) devices.Reading {
	if !busy || w.carried == maxCarried {
		if *w = (Warnings{}); answer.State == devices.Degraded {
			w.reasons, w.detail = slices.Clone(answer.Reasons), answer.Detail
		}
		return answer
	}
	if w.carried++; len(w.reasons) == 0 || answer.State != devices.Online && answer.State != devices.Degraded {
		return answer
	}
	both := Findings{state: devices.Degraded, reasons: slices.Concat(w.reasons, answer.Reasons)}
	answer.State, answer.Reasons, answer.Detail = devices.Degraded, both.Reading().Reasons, w.detail
	return answer
}
