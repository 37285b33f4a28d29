package tracker

import (
	"slices"
	"time"

	"siterelay/devices"
	"siterelay/relay/event"
)

// Site is what the hub knows of one site.
type Site struct {
	name    string
	tracker *Tracker

	// These are stored, or rebuilt from what is.
	status   event.Site    // status.go: what dashboards were last told
	progress progress      // progress.go: the cursor, and how far the hub's knowledge goes
	contents contents      // contents.go: its devices and notes, by size
	arrival  arrival       // members.go: whether its gateway has ever spoken
	config   configReports // config.go: what its gateway has of the hub's config

	// storedProgress is progress as it was last committed.
	storedProgress progress

	// The rest is in memory only. After a restart, the next beats fill it in again.
	gateway      gatewayReport // beat.go: what the gateway says of itself
	liveness     liveness      // liveness.go: until when it counts as alive, and as online
	verification verification  // liveness.go: the beat that the cursor has to reach
	identity     identity      // identity.go: which gateway has the site's name
	input        input         // apply.go: how its entries are coming in
	orders       orderTimers   // orders.go: when it may next be asked for something
	clock        clockMeter    // clock.go: how wrong its clock is
	unconfirmed  unconfirmed   // unconfirmed.go: the devices that it has not heard from
	coverage     coverageState // coverage.go: when it was watching, and when it is closed
	backfill     backfillState // backfill.go: whether its last state was read from the stream
}

// newSite gives a site one silence in which to speak before it is called offline.
func newSite(t *Tracker, name string) *Site {
	deadline := t.now + t.options.Silence
	return &Site{
		name:        name,
		tracker:     t,
		contents:    contents{sizes: map[string]int{}},
		liveness:    liveness{heardAt: t.now, aliveUntil: deadline, graceUntil: deadline},
		unconfirmed: unconfirmed{published: map[string]int64{}},
	}
}

// restore takes up a stored status. The deadlines are set so that it holds until the site has had time to speak.
func (s *Site) restore(status event.Site) {
	s.status = status
	s.gateway = gatewayReport{version: status.Version, maxRole: status.MaxRole, takesGroups: status.TakesGroups, notices: status.Notices}
	s.gateway.takesCommands = status.TakesCommands
	s.progress = loadProgress(s.tracker.store, s.name)
	s.storedProgress = s.progress
	s.restoreConfig()
	s.coverage.needsUpgrade = s.progress.isFormat1()
	s.arrival = arrivalOf(status)
	switch {
	case status.State == devices.Online:
		s.liveness.onlineUntil = s.now() + s.silence()
		s.identity.leaseUntil = s.now() + s.nameLease()
	case status.State == devices.Offline || s.arrival != arrived:
		s.liveness.aliveUntil = 0
	case slices.Contains(status.Reasons, event.SiteDuplicate):
		s.identity.duplicateUntil = s.now() + s.silence()
	}
}

// Name is the site's name.
func (s *Site) Name() string { return s.name }

func (s *Site) now() time.Duration { return s.tracker.now }

func (s *Site) silence() time.Duration { return s.tracker.options.Silence }

// needsCommit reports whether publish has anything to write.
func (s *Site) needsCommit() bool {
	return s.isStatusChange(s.currentStatus()) ||
		s.unconfirmed.dirty ||
		s.coverage.needsCommit() ||
		s.config.needsCommit() ||
		s.isTakeoverDue() ||
		s.progressNeedsCommit()
}

// publish ends each commit that concerns the site. It writes the site's status, and all that has to agree with that.
func (s *Site) publish(tx Tx) {
	s.upgradeCoverage(tx)
	s.completeTakeover(tx)
	s.updateLiveness()
	s.storeNewSpan(tx)

	before := s.status
	s.publishStatus(tx)
	s.updateMasks(tx, before)
	s.publishUnconfirmed(tx)

	if !s.isAlive() {
		s.input.snapshot = nil // the rest of it is not coming
	}
	s.storeProgress(tx)
	s.storeConfig(tx)
}
