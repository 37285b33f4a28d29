package state

import "siterelay/relay/internal/clock"

// Conditions is what the log tells the rules about the time of a commit, and about what has befallen the gateway.
type Conditions struct {
	Now clock.Moment
	// ClockTrusted is false while the wall clock is not set, or has lost time.
	ClockTrusted bool
	// FirstWatched is where the record of watched time begins.
	FirstWatched clock.Wall
	// ResumedAt is when the writer last came back from a delay or a storage failure. Before then, reports may have been turned away.
	ResumedAt clock.Mono

	// The rest tell what has happened since the last commit that succeeded.

	// Interrupted follows a start, a freeze or a storage failure, after which stored state says nothing about the present.
	Interrupted bool
	// ClockStepped follows any step of the wall clock.
	ClockStepped bool
	// ClockFix is nil unless a large step has left the clock trusted.
	ClockFix *ClockFix
}

// ClockFix says which times came from a clock that has since been set right.
type ClockFix struct {
	// AfterSeq is the last event before the wrong clock was in use, and WrongSince is what it showed then.
	AfterSeq   int64
	WrongSince clock.Wall
	Step       clock.Step
}

// Correct gives the true time for one that the wrong clock showed, and any other as it is.
func (f ClockFix) Correct(at clock.Wall) clock.Wall {
	if at < f.WrongSince || at > f.Step.From {
		return at
	}
	return f.Step.Apply(at)
}
