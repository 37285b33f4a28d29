package alerts

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"siterelay/relay/coverage"
	"siterelay/relay/event"
	"siterelay/relay/trade"
)

// tradeWatcher shows the board to a channel's policy.
type tradeWatcher struct{ *announcer }

func newTradeWatcher(b *channelBase) tradeWatcher {
	return tradeWatcher{newAnnouncer(b, "alert", func(entity string) bool { return strings.HasPrefix(entity, tradePrefix) })}
}

func (w tradeWatcher) run(ctx context.Context) {
	defer w.checkpoint.save()
	watch(ctx, passPause, w.sources.Board.Changed, w.pass)
}

func (w tradeWatcher) pass(context.Context) time.Time {
	look := boardLook{tradeWatcher: w, wall: w.relay.Now().UnixMilli(), clockTrusted: w.relay.ClockTrusted()}
	look.hubIsBlind = w.sources.Hub && w.relay.IsStale()
	var changes []*change
	for _, rows := range bySite(w.sources.Board.View().Rows) {
		changes = append(changes, look.changesOf(rows)...)
	}
	w.policy.observeAll(changes, time.Now())
	look.endAtClosing(changes)
	return earliest(w.announceDue(), look.again)
}

// bySite gives each site's rows, with the whole site's first.
func bySite(rows []trade.Row) map[string][]trade.Row {
	sites := map[string][]trade.Row{}
	for _, row := range rows {
		if row.Group == "" {
			sites[row.Site] = slices.Insert(sites[row.Site], 0, row)
		} else {
			sites[row.Site] = append(sites[row.Site], row)
		}
	}
	return sites
}

// boardLook is one look at the board.
type boardLook struct {
	tradeWatcher
	wall         int64
	clockTrusted bool
	// hubIsBlind is set while a hub can follow no site, which is as bad as losing each.
	hubIsBlind bool
	// again is when a row next begins or ceases to be kept quiet.
	again time.Time
}

// changesOf takes the rows of one site. It leaves out those that are well, unless the policy tracks them.
func (l *boardLook) changesOf(rows []trade.Row) (changes []*change) {
	hasWhole := rows[0].Group == ""
	toldAsAWhole := false
	inMaintenance := sync.OnceValue(func() bool { return l.isInMaintenance(rows[0].Site) })
	for _, row := range rows {
		isWell := row.Verdict == trade.Yes || row.Verdict == trade.Closed
		if isWell && l.policy.tracked[tradePrefix+l.rowID(row)] == nil {
			continue
		}
		v := verdict{
			Row:         row,
			prefix:      l.sitePrefix(row),
			lost:        l.sources.Hub && row.Verdict == trade.Unknown && (l.hubIsBlind || l.isLost(row.Site)),
			unconfirmed: slices.ContainsFunc(row.Because, l.isUnconfirmed),
			onlyGroup:   hasWhole && len(rows) == 2,
		}
		toldOtherwise := v.lost && (toldAsAWhole || l.pagesForHub())
		quiet := l.policy.isTroubleVerdict(&v) && (toldOtherwise || inMaintenance() || l.keepsQuiet(v))
		if row.Group == "" {
			toldAsAWhole = v.lost && !quiet && l.channel.hasGroup("")
		}
		changes = append(changes, l.changeOfVerdict(v, quiet, l.wall))
	}
	return changes
}

// isInMaintenance reports whether a whole site is. That it cannot trade meanwhile, or is switched off, is then no news.
func (l *boardLook) isInMaintenance(site string) bool {
	m := l.relay.SiteMaintenance()
	if status, found := l.latestChange(event.SitePrefix + site); found {
		m = status.SiteMaintenance
	}
	if m == nil || m.Until <= l.wall {
		return false
	}
	l.again = earliest(l.again, l.timeOf(m.Until))
	return true
}

// pagesForHub is true while the hub's own trouble is an incident. One more for each site would bury it.
func (l *boardLook) pagesForHub() bool {
	return l.hubIsBlind && l.channel.Gateway && l.channel.Target.TracksIncidents()
}

// keepsQuiet is true while first readings are awaited, and in the grace, when devices may be off: before closing, and
// after opening for trouble that has stood since then.
func (l *boardLook) keepsQuiet(v verdict) bool {
	var awaitedUntil time.Time
	if !v.lost || l.hubIsBlind { // A hub is blind for a moment after each start.
		awaitedUntil = l.awaitedUntil(v.Row)
	}
	l.again = earliest(l.again, awaitedUntil)
	hours := l.hoursOf(v.Row)
	grace := hours.Hours.Closed(v.Group).Next(l.wall)
	inGrace := grace.From <= l.wall
	if inGrace {
		l.again = earliest(l.again, l.timeOf(grace.To))
	} else if grace.From != math.MaxInt64 {
		l.again = earliest(l.again, l.timeOf(grace.From))
	}
	opening := hours.TradingHours.Closed(v.Group).Next(grace.From).To
	return (inGrace && v.Since <= opening) || !awaitedUntil.IsZero()
}

// endAtClosing goes by the hours too, since the gateway may have been off for as long as the shop was closed.
func (l *boardLook) endAtClosing(changes []*change) {
	for _, c := range changes {
		d := l.policy.tracked[c.event.Entity]
		if d == nil || d.announced == "" {
			continue
		}
		closedSince := l.hoursOf(c.verdict.Row).TradingHours.Closed(c.Group).Clip(d.announcedAt, l.wall)
		if c.verdict.Verdict == trade.Closed || len(closedSince) > 0 {
			l.policy.endQuietly(d)
		}
	}
}

// hoursOf gives no hours while a clock is not trusted. A hub's site shows that by being open when they say closed.
func (l *boardLook) hoursOf(row trade.Row) coverage.Record {
	record := l.sources.Board.Record(row.Site)
	closed := record.TradingHours.Closed(row.Group).Next(l.wall)
	// The board looked a moment after wall, so it may have seen an opening.
	openOutOfHours := row.Verdict != trade.Closed && closed.From <= l.wall && closed.To > l.relay.Now().UnixMilli()
	if !l.clockTrusted || openOutOfHours {
		return coverage.Record{}
	}
	return record
}
