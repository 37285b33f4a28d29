// Package clock keeps three kinds of time apart, each as a type of its own, in milliseconds:
// Wall stamps events, Mono runs timers, and Running ages stored data.
// A gateway's wall clock may be unset or stepped at any moment, so nothing is ordered or timed by it.
package clock

import (
	"math"
	"time"
)

// Wall is Unix time by the machine's clock, which may step either way.
type Wall int64

// Mono counts from this start of the program, and never steps.
type Mono int64

// Running counts how long the program has run on this data folder, through all its starts.
type Running int64

// Never is later than any moment of a run.
const Never = Mono(math.MaxInt64)

// Add gives the time that is d later.
func (w Wall) Add(d time.Duration) Wall { return w + Wall(d.Milliseconds()) }

// Add gives the time that is d later.
func (m Mono) Add(d time.Duration) Mono { return m + Mono(d.Milliseconds()) }

// Add gives the time that is d later.
func (r Running) Add(d time.Duration) Running { return r + Running(d.Milliseconds()) }

// Sub gives how much later w is. A wrong clock can be centuries off, so the result saturates.
func (w Wall) Sub(earlier Wall) time.Duration { return w.Time().Sub(earlier.Time()) }

// Sub gives how much later m is.
func (m Mono) Sub(earlier Mono) time.Duration { return time.Duration(m-earlier) * time.Millisecond }

// Sub gives how much later r is.
func (r Running) Sub(earlier Running) time.Duration {
	return time.Duration(r-earlier) * time.Millisecond
}

// Time converts to the standard type.
func (w Wall) Time() time.Time { return time.UnixMilli(int64(w)) }

// UnixMilli gives the form that events carry.
func (w Wall) UnixMilli() int64 { return int64(w) }

// Moment is one instant in all three kinds of time.
type Moment struct {
	Wall    Wall
	Mono    Mono
	Running Running
}

// MonoAt gives when the wall clock will show w, if it is not stepped.
func (m Moment) MonoAt(w Wall) Mono { return m.Mono + Mono(w-m.Wall) }

// WallAt gives what the wall clock will show at mono, if it is not stepped.
func (m Moment) WallAt(mono Mono) Wall { return m.Wall + Wall(mono-m.Mono) }
