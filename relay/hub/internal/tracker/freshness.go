package tracker

import (
	"math"

	"siterelay/relay/coverage"
	"siterelay/relay/event"
)

// Freshness is how far the hub's knowledge of a site goes. It moves with every beat and is seldom stored, so it is a
// value that other goroutines can be given.
type Freshness struct {
	cursor       event.Cursor
	knownUntil   int64
	watchedUntil int64
	verifiedAt   int64
	// running is set for an online site whose gateway would answer a ping.
	running bool
}

// Freshness gives the site's present one.
func (s *Site) Freshness() Freshness {
	return Freshness{
		cursor:       s.progress.Cursor,
		knownUntil:   s.progress.KnownUntil,
		watchedUntil: s.progress.WatchedUntil,
		verifiedAt:   s.verification.verifiedAt,
		running:      s.isOnline() && s.unconfirmed.allSince == 0,
	}
}

// StoredFreshness gives a site's as it was last committed.
func StoredFreshness(store Store, site string) Freshness {
	stored := loadProgress(store, site)
	return Freshness{knownUntil: stored.KnownUntil, watchedUntil: stored.WatchedUntil}
}

// Cursor is the place in the site's log up to which the hub has its events.
func (f Freshness) Cursor() event.Cursor { return f.cursor }

// NeedsBeat reports whether a running site has had no beat verified since a time, so that a ping would tell more.
func (f Freshness) NeedsBeat(since int64) bool { return f.running && f.verifiedAt <= since }

// Coverage gives when a site was watched and closed, and what it needed, as far as the hub has its events. It only reads the Store.
func Coverage(store Store, site string, freshness Freshness) coverage.Record {
	record := loadWithStandIns(store, site, freshness.watchedUntil).Record
	record.Watched = record.Watched.Clip(math.MinInt64, freshness.knownUntil)
	return record
}

func loadWithStandIns(store Store, site string, watchedUntil int64) storedCoverage {
	return decodeCoverage(store.Checkpoint(coverageCheckpointPrefix+site), watchedUntil).withStandIns(store)
}
