package tracker

import "siterelay/relay/event"

// arrival says how far a site has come whose gateway has never spoken.
type arrival int

const (
	arrived arrival = iota
	awaitingCode
	awaitingGateway
)

const (
	detailAwaitingCode    = "No gateway has used the site's join code yet."
	detailAwaitingGateway = "The site's gateway has its credential, but has not connected yet."
)

// Await lists a site as not joined until its gateway first speaks. One that has spoken stays as it is.
// hasCredential says that its code has been used. It fails only when the hub has no room for a new site.
func (b *Batch) Await(name string, hasCredential bool) error {
	s, known := b.tracker.sites[name]
	if known && s.arrival == arrived {
		b.sites[name] = s
		return nil
	}
	s, err := b.tracker.ensureSite(name)
	if err != nil {
		return err
	}
	b.sites[name] = s
	s.liveness.aliveUntil = 0
	s.arrival = awaitingCode
	if hasCredential {
		s.arrival = awaitingGateway
	}
	return nil
}

// IsAwaited reports whether a site is listed, and its gateway has never spoken.
func (t *Tracker) IsAwaited(name string) bool {
	s, found := t.sites[name]
	return found && s.arrival != arrived
}

// ReleaseName is for a site with a new credential. The gateway before can speak no more, so the next need not wait for it.
func (t *Tracker) ReleaseName(name string) {
	if s, found := t.sites[name]; found {
		s.identity.leaseUntil = 0
		s.identity.duplicateUntil = 0
		s.identity.formerEpochs = nil
		s.config.awaitNewGateway()
	}
}

func arrivalOf(status event.Site) arrival {
	switch {
	case !status.NotJoined():
		return arrived
	case status.Detail == detailAwaitingCode:
		return awaitingCode
	}
	return awaitingGateway
}

func (a arrival) detail() string {
	if a == awaitingCode {
		return detailAwaitingCode
	}
	return detailAwaitingGateway
}
