package sanitize

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/card"
)

func TestAnyReadingIsCutToFit(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		unit := rapid.SliceOfN(rapid.Byte(), 0, 8).Draw(t, "unit")
		return strings.Repeat(string(unit), rapid.IntRange(0, 3000).Draw(t, "times"))
	})
	rapid.Check(t, func(t *rapid.T) {
		reading := Reading(devices.Reading{
			State:   devices.Degraded,
			Detail:  text.Draw(t, "detail"),
			Reasons: rapid.SliceOf(rapid.StringMatching(`[a-z ]{1,50}`)).Draw(t, "reasons"),
			Info:    rapid.MapOf(text, text).Draw(t, "info"),
			Levels:  rapid.MapOf(text, rapid.Int()).Draw(t, "levels"),
		})
		if encoded, err := event.Marshal(reading); err != nil || len(encoded) > maxReadingBytes {
			t.Fatalf("%d bytes, %v", len(encoded), err)
		}
		isInvalid := func(reason string) bool { return !devices.ValidReason(reason) }
		if reading.State != devices.Degraded || len(reading.Reasons) > devices.MaxReasons || slices.ContainsFunc(reading.Reasons, isInvalid) {
			t.Fatalf("%s, with reasons %q", reading.State, reading.Reasons)
		}
		for key, level := range reading.Levels {
			if level < 0 || level > 100 {
				t.Fatalf("level %q is %d", key, level)
			}
		}
	})
}

func TestCuttingALabelLeavesNoCardNumber(t *testing.T) {
	const number = "4242424242424242"
	label := strings.Repeat("x", devices.MaxLabelLength-len(number)) + number + "00000"
	if card.Holds(label) {
		t.Fatal("the label must hold no card number before it is cut")
	}
	if got := Label(label); strings.Contains(got, number) {
		t.Fatalf("it became %q", got)
	}
}
