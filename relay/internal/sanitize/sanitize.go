// Package sanitize makes text from devices and senders fit to store: bounded, valid UTF-8, and free of card numbers.
package sanitize

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/card"
)

// maxReadingBytes bounds a Reading as JSON. It leaves room in 8 KiB for the rest of the event.
const maxReadingBytes = 6 << 10

// Reading makes a driver's reading one that the log accepts. A device's own text may be anything, of any length.
func Reading(reading devices.Reading) devices.Reading {
	if !slices.Contains(devices.States(), reading.State) {
		return devices.Reading{State: devices.Unknown, Reasons: []string{devices.ReasonGatewayError}}
	}
	// Mask first, since a cut could leave most of a number.
	reading = card.MaskReading(reading)
	isInvalid := func(reason string) bool { return !devices.ValidReason(reason) }
	reasons := SortedSet(slices.DeleteFunc(slices.Clone(reading.Reasons), isInvalid))
	reading.Reasons = reasons[:min(len(reasons), devices.MaxReasons)]

	bounds := limits{detailBytes: 2048, entries: 64, keyBytes: 128, valueBytes: 256}
	for {
		reading = bounds.apply(reading)
		encoded, _ := event.Marshal(reading) // strings and numbers always encode
		if len(encoded) <= maxReadingBytes {
			return reading
		}
		bounds = bounds.halved()
	}
}

// limits bounds a reading's detail, and each of its maps.
type limits struct{ detailBytes, entries, keyBytes, valueBytes int }

func (l limits) halved() limits {
	return limits{detailBytes: l.detailBytes / 2, entries: l.entries / 2, keyBytes: l.keyBytes / 2, valueBytes: l.valueBytes / 2}
}

func (l limits) apply(reading devices.Reading) devices.Reading {
	reading.Detail = Truncate(reading.Detail, l.detailBytes)
	reading.Info = truncateMap(reading.Info, l, func(value string) string { return Truncate(value, l.valueBytes) })
	reading.Levels = truncateMap(reading.Levels, l, func(level int) int { return min(max(level, 0), 100) })
	return reading
}

// truncateMap keeps the first keys in sorted order, so that the same map always gives the same result.
func truncateMap[V any](m map[string]V, l limits, clampValue func(V) V) map[string]V {
	if m == nil {
		return nil
	}
	keys := slices.Sorted(maps.Keys(m))
	kept := map[string]V{}
	for _, key := range keys[:min(len(keys), l.entries)] {
		kept[Truncate(key, l.keyBytes)] = clampValue(m[key])
	}
	return kept
}

// Label makes a name or a group one line of at most devices.MaxLabelLength characters.
func Label(text string) string {
	text = card.Mask(strings.Map(controlToSpace, text))
	if utf8.RuneCountInString(text) <= devices.MaxLabelLength {
		return text
	}
	// What the cut leaves of a longer number may look like a card's.
	return card.Mask(string([]rune(text)[:devices.MaxLabelLength]))
}

func controlToSpace(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// Truncate gives valid UTF-8 of at most maxBytes.
func Truncate(text string, maxBytes int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}

// SortedSet gives words in order and without repeats. An empty set is nil, as it is when it is loaded from disk.
// It does not change words, but may return them.
func SortedSet(words []string) []string {
	switch len(words) {
	case 0:
		return nil
	case 1:
		return words
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}
