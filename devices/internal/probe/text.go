package probe

import (
	"context"
	"strings"
	"unicode"

	"siterelay/devices"
	"siterelay/relay/lazy"
)

// Text makes a device's own text safe to show: printable, trimmed, and 128 characters at most.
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
var longNumber = lazy.Regexp(`\d(?:[ -]?\d){11}`)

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
