package devices

// Reading is what one probe or one report says about a device.
type Reading struct {
	State   State    `json:"state"`
	Reasons []string `json:"reasons"`
	// Detail is for people. It must not vary between equal readings, or every poll would be an event.
	Detail string `json:"detail"`
	// Info holds model, firmware and the like. Nil keeps what is already known.
	Info map[string]string `json:"info"`
	// Levels holds percentages, 0 to 100. Nil keeps what is already known.
	Levels map[string]int `json:"levels"`
	// ReachableOnly marks a reading that proves a network answer and nothing more.
	ReachableOnly bool `json:"reachable_only,omitempty"`
}
