package clock

import "time"

// Clock reads the three kinds of time. It is safe for concurrent use.
type Clock struct {
	wall      func() time.Time
	started   time.Time
	ranBefore Running
}

// Start gives a Clock whose monotonic time begins now. ranBefore is the running time of all earlier starts.
func Start(wall func() time.Time, ranBefore Running) *Clock {
	return &Clock{wall: wall, started: time.Now(), ranBefore: ranBefore}
}

// Mono gives the monotonic time alone.
func (c *Clock) Mono() Mono { return Mono(time.Since(c.started).Milliseconds()) }

// Now gives the present.
func (c *Clock) Now() Moment {
	mono := c.Mono()
	return Moment{Wall: Wall(c.wall().UnixMilli()), Mono: mono, Running: c.ranBefore + Running(mono)}
}

// Step is a jump of the wall clock: it should have shown From, and showed To.
type Step struct{ From, To Wall }

// stepTolerance is how far the wall clock may drift between two readings and not count as stepped.
const stepTolerance = time.Second

// FindStep reports whether the wall clock was stepped between two readings, and how.
func FindStep(last, now Moment) (step Step, found bool) {
	step = Step{From: last.WallAt(now.Mono), To: now.Wall}
	if step.Size().Abs() <= stepTolerance {
		return Step{}, false
	}
	return step, true
}

// Size is negative for a step back.
func (s Step) Size() time.Duration { return s.To.Sub(s.From) }

// Apply gives what the clock after the step calls a time that was read before it.
func (s Step) Apply(w Wall) Wall { return w + (s.To - s.From) }
