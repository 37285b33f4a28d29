package relay

import (
	"maps"
	"slices"
	"strings"

	"siterelay/devices"
	"siterelay/relay/internal/card"
)

// maxReading leaves room in 8 KiB for the rest of the event.
const maxReading = 6 << 10

// fit makes a driver's reading one that the log accepts: a device's own text may be anything, of any length.
func fit(reading devices.Reading) devices.Reading {
	if !slices.Contains(devices.States(), reading.State) {
		return devices.Reading{State: devices.Unknown, Reasons: []string{devices.ReasonGatewayError}}
	}
	// Before the cut, which could leave most of a number.
	reading = card.MaskReading(reading)
	reasons := slices.DeleteFunc(slices.Clone(reading.Reasons), func(r string) bool { return !devices.ValidReason(r) })
	reasons = sortedSet(reasons)
	reading.Reasons = reasons[:min(len(reasons), devices.MaxReasons)]
	for limit := 1024; ; limit /= 2 {
		reading.Detail = cut(reading.Detail, 2*limit)
		reading.Info = cutMap(reading.Info, limit, func(v string) string { return cut(v, limit/4) })
		reading.Levels = cutMap(reading.Levels, limit, func(v int) int { return min(max(v, 0), 100) })
		if len(encode(reading)) <= maxReading {
			return reading
		}
	}
}

// sortedSet sorts in place. An empty set is nil, as it is after a restart.
func sortedSet(words []string) []string {
	if len(words) == 0 {
		return nil
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func cut(text string, maxBytes int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}

func cutMap[V any](m map[string]V, limit int, value func(V) V) map[string]V {
	if m == nil {
		return nil
	}
	keys := slices.Sorted(maps.Keys(m))
	kept := map[string]V{}
	for _, key := range keys[:min(len(keys), limit/16)] {
		kept[cut(key, limit/8)] = value(m[key])
	}
	return kept
}
