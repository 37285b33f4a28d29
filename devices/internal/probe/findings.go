package probe

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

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

// Text makes a device's own words fit to show: printable, trimmed, and 128 characters at most.
func Text(raw string) string {
	spaced := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || r == unicode.ReplacementChar {
			return ' '
		}
		return r
	}, raw)
	runes := []rune(strings.Join(strings.Fields(spaced), " "))
	return strings.TrimSpace(string(runes[:min(len(runes), 128)]))
}

// Info cleans each value with Text and drops the empty ones. It is nil when none is left.
func Info(raw map[string]string) map[string]string {
	var info map[string]string
	for key, value := range raw {
		if text := Text(value); text != "" {
			if info == nil {
				info = map[string]string{}
			}
			info[key] = text
		}
	}
	return info
}

// longNumber is as many digits as a card has, or what is left of one at the edge of a read.
var longNumber = regexp.MustCompile(`\d(?:[ -]?\d){11}`)

// MayHoldCard reports whether raw bytes must stay out of a transcript. A wrong address can lead to a card reader.
func MayHoldCard(data []byte) bool { return longNumber.Match(data) }

// TraceBytes adds data, which must hold no secret, to the transcript. label is "sent" or "received".
func TraceBytes(ctx context.Context, label string, data []byte) {
	const shown = 512
	switch {
	case MayHoldCard(data):
		devices.Tracef(ctx, "%s %d bytes with a long number (hidden)", label, len(data))
	case len(data) > shown:
		devices.Tracef(ctx, "%s % x and %d more bytes", label, data[:shown], len(data)-shown)
	case len(data) > 0:
		devices.Tracef(ctx, "%s % x", label, data)
	}
}
