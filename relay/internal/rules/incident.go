package rules

import (
	"slices"

	"siterelay/devices"
	"siterelay/relay/event"
	"siterelay/relay/internal/clock"
)

// incidentAfter gives the incident that a reading leaves. One lasts from the first reading that is not online to the next that is.
func incidentAfter(open *event.Incident, current devices.State, now clock.Wall) *event.Incident {
	switch {
	case current == devices.Online:
		return nil
	case open == nil:
		return &event.Incident{Since: now.UnixMilli()}
	}
	return open
}

// Acknowledge adds someone to the draft's incident. It must have one.
func (d *Draft) Acknowledge(by string, now clock.Wall) {
	acks := append(slices.Clone(d.Incident.Acks), event.Ack{By: by, At: now.UnixMilli()})
	d.Incident = &event.Incident{Since: d.Incident.Since, Acks: acks}
}

func sameIncident(a, b *event.Incident) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Since == b.Since && slices.Equal(a.Acks, b.Acks)
}
