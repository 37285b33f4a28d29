package relay

import (
	"siterelay/devices"
	"siterelay/relay/internal/card"
)

// MaskCards hides the card numbers in text that is shown without passing through a Relay.
func MaskCards(text string) string { return card.Mask(text) }

// MaskReading is MaskCards for every text of a reading.
func MaskReading(reading devices.Reading) devices.Reading { return card.MaskReading(reading) }
