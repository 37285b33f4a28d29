package board

import (
	"math"
	"time"

	"siterelay/relay/coverage"
	"siterelay/relay/trade"
)

// terms is what a site's verdicts depend on, besides its devices and the time.
type terms struct {
	// version and trusted are what these were read at.
	version int64
	trusted bool

	// hours is nil while the site's clock is not trusted, so that it counts as open.
	hours coverage.Hours
	needs trade.SiteNeeds
	// outdated is set while the site has hours or needs that its hub lacks.
	outdated bool
	// sendsNone is set for a site that tells its hub no hours, and only marks devices as expected.
	sendsNone bool
	record    coverage.Record
	zone      *time.Location
}

// termsVersion is cheap, and changes whenever readTerms would give something else, the clock's trust aside.
func (b *Board) termsVersion(site string) int64 {
	if b.options.Hub != nil {
		return b.options.Hub.HoursVersion(site)
	}
	return b.options.Relay.HoursVersion()
}

func (b *Board) readTerms(site string) (t terms) {
	t.version = b.termsVersion(site)
	t.trusted = b.options.Relay.ClockTrusted()
	if hub := b.options.Hub; hub != nil {
		present := hub.Present(site)
		t.record = hub.Coverage(site)
		t.record.Watched = nil
		t.hours = present.TradingHours
		t.needs = present.Needs
		t.outdated = !present.Current
		t.sendsNone = !present.FromSite
	} else {
		t.record = b.options.Relay.HoursAndNeeds()
		t.hours = t.record.TradingHours
		t.needs = t.record.Needs.Present()
	}
	if !t.trusted {
		t.hours = nil
	}
	t.zone = t.record.Location(b.options.Zone())
	return t
}

// updateTerms brings each site's needs and its groups' hours up to a time.
func (b *Board) updateTerms(now int64) {
	mayDiffer := true
	if hub := b.options.Hub; hub != nil {
		version := hub.AnyHoursVersion()
		mayDiffer = version != b.hoursVersion
		b.hoursVersion = version
	}
	trusted := b.options.Relay.ClockTrusted()
	b.nextChange = math.MaxInt64
	for _, s := range b.sites {
		if trusted != s.trusted || mayDiffer && b.termsVersion(s.name) != s.version {
			s.terms = b.readTerms(s.name)
			s.applyTerms(now)
		} else if now < s.checkedAt || now >= s.nextChange {
			s.applyTerms(now)
		}
		s.checkedAt = now
		b.nextChange = min(b.nextChange, s.nextChange)
	}
}

func (s *site) applyTerms(now int64) {
	s.checkedAt = now
	s.nextChange = math.MaxInt64
	for key := range s.needs {
		s.group(key)
	}
	for _, g := range s.groups {
		s.updateHours(g)
		g.markUndated()
	}
}

func (s *site) updateHours(g *group) {
	hours := openingAt(s.hours.Closed(g.key), s.checkedAt)
	if hours.from >= g.hours.until {
		g.forgetSince() // It may have closed and opened again while nobody looked.
	}
	g.hours = hours
	s.nextChange = min(s.nextChange, g.hours.until)
}
