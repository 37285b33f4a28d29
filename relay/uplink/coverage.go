package uplink

import (
	"context"
	"crypto/rand"
	"time"

	"siterelay/relay"
	"siterelay/relay/coverage"
	"siterelay/relay/internal/backhaul"
)

// maxReach is further than any record goes.
const maxReach = int64(20 * 365 * 24 * time.Hour / time.Millisecond)

// coverageVersion changes whenever a hub could not work out the site's coverage from the last one and the beats.
type coverageVersion struct{ run, runFrom, hours int64 }

func versionOf(r *relay.Relay) coverageVersion {
	run, from := r.Run()
	return coverageVersion{run, from, r.HoursVersion()}
}

func (s *sender) sendCoverage(ctx context.Context) {
	version := versionOf(s.options.Relay)
	// The beat tells the hub of a clock that has just been stepped.
	s.beat(s.conn)
	if s.publish(ctx, rand.Text(), s.coverageEntry(version), nil) {
		s.covered = version
		signal(s.pinged)
	}
}

// coverageEntry reaches as far into the past and the future as fits one message. A hub keeps what it had of the rest.
func (u *Uplink) coverageEntry(version coverageVersion) backhaul.Entry {
	r := u.options.Relay
	watched, hours, now := r.Watched(), r.Hours(), r.Now().UnixMilli()
	for reach := maxReach; ; reach /= 2 {
		c := &backhaul.Coverage{From: max(now-reach, watched.From), Run: version.run, RunFrom: version.runFrom}
		c.Watched, c.Hours = watched.Spans.Clip(c.From, now+reach), coverage.Hours{}
		for group, closed := range hours {
			if reach > 0 {
				c.Hours[group] = closed.Clip(c.From, now+reach)
			}
		}
		if len(backhaul.Encode(c)) <= 2*backhaul.PageBytes {
			return backhaul.Entry{Type: backhaul.Covered, Cursor: r.Head(), Coverage: c}
		}
	}
}
