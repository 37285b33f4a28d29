package log

import "time"

const (
	// LargeJob is the size from which a job is worth a commit of its own, and never waits for others.
	LargeJob = 32
	// After maxFruitless waits in a row that gathered nothing, there is no waiting for gatherPause.
	maxFruitless = 3
	gatherPause  = time.Second
)

// gatherer lets a steady stream of small jobs share commits, since a commit costs more than a job.
// A job after a quiet spell never waits.
type gatherer struct {
	window      time.Duration
	lastCommit  time.Time
	fruitless   int
	pausedUntil time.Time
}

// waitForMore delays first by the window, if that is likely to bring more jobs into its commit.
func (g *gatherer) waitForMore(first *job, queue chan *job) {
	now := time.Now()
	enoughInHand := first.size+len(queue) >= LargeJob
	wasQuiet := now.Sub(g.lastCommit) >= g.window
	if enoughInHand || wasQuiet || now.Before(g.pausedUntil) {
		return
	}
	// Senders that await each answer all arrive at once and then stop, so waiting only slows them down.
	// Only a job that arrives in the second half shows a steady stream.
	time.Sleep(g.window / 2)
	halfway := len(queue)
	time.Sleep(g.window / 2)
	if len(queue) > halfway {
		g.fruitless = 0
		return
	}
	g.fruitless++
	if g.fruitless >= maxFruitless {
		g.fruitless = 0
		g.pausedUntil = now.Add(gatherPause)
	}
}
