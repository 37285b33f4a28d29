package clock

import "time"

const (
	// earliest is 2026-01-01. This program did not exist before, so a clock that shows less is not set.
	earliest = Wall(1_767_225_600_000)
	// floorTolerance allows for a clock that was corrected a little while the gateway was stopped.
	floorTolerance = 5 * time.Minute
	// floorLifetime is in running time. It may have been the earlier run's clock that was wrong.
	floorLifetime = 24 * time.Hour
)

// Floor is the wall time at which an earlier run ended. A clock that is behind it has lost time.
type Floor struct {
	Wall    Wall    `json:"wall"`
	Expires Running `json:"expires"`
}

// NewFloor gives the floor for a start: the end of the last run, or the stored floor if that run was still behind it.
func NewFloor(lastRunEnded Wall, stored Floor, now Running) Floor {
	if stored.Wall > lastRunEnded && stored.Expires > now {
		return stored
	}
	return Floor{Wall: lastRunEnded, Expires: now.Add(floorLifetime)}
}

// IsAbove reports whether the clock has lost time.
func (f Floor) IsAbove(now Moment) bool {
	return now.Wall < f.Wall.Add(-floorTolerance) && now.Running <= f.Expires
}

// Trusts reports whether the clock is set, and has lost no time.
func (f Floor) Trusts(now Moment) bool { return now.Wall >= earliest && !f.IsAbove(now) }
