package relay

import "time"

// clock keeps three kinds of time apart. Only the writer calls read.
type clock struct {
	wall    func() time.Time
	started time.Time
	// ranBefore is the running time of all earlier starts.
	ranBefore int64
	last      moment
}

// moment is one reading of the clocks, in milliseconds.
type moment struct {
	// mono counts from this start. Timers use it.
	mono int64
	// running counts through all starts. Data ages by it.
	running int64
	// wall stamps events, and may step.
	wall int64
}

// A wall clock that differs from the monotonic one by more than this between two readings has been stepped.
const stepTolerance = 1000

func newClock(wall func() time.Time, ranBefore int64) *clock {
	return &clock{wall: wall, started: time.Now(), ranBefore: ranBefore, last: moment{running: ranBefore, wall: wall().UnixMilli()}}
}

func (c *clock) mono() int64 { return time.Since(c.started).Milliseconds() }

// read gives the present, and how far the wall clock was stepped since the last reading.
func (c *clock) read() (now moment, step int64) {
	now = moment{mono: c.mono(), wall: c.wall().UnixMilli()}
	now.running = c.ranBefore + now.mono
	if step = now.wall - c.last.wall - (now.mono - c.last.mono); max(step, -step) <= stepTolerance {
		step = 0
	}
	c.last = now
	return now, step
}
