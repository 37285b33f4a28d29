package probe

import (
	"slices"

	"siterelay/devices"
)

// maxCarried is how many busy answers in a row keep a warning. Some terminals say "please wait" until the next sale.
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
		w.remember(answer)
		return answer
	}
	w.carried++
	works := answer.State == devices.Online || answer.State == devices.Degraded
	if len(w.reasons) == 0 || !works {
		return answer
	}
	both := Findings{state: devices.Degraded, reasons: slices.Concat(w.reasons, answer.Reasons)}
	answer.State = devices.Degraded
	answer.Reasons = both.Reading().Reasons
	answer.Detail = w.detail
	return answer
}

func (w *Warnings) remember(answer devices.Reading) {
	*w = Warnings{}
	if answer.State == devices.Degraded {
		w.reasons = slices.Clone(answer.Reasons)
		w.detail = answer.Detail
	}
}
