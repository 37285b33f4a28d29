package relay

import "time"

// gatherer lets a steady stream of small requests share commits, each of which costs more than a request.
// A request after a quiet spell never waits. Nor do senders that wait for each answer before they send
// again, whom it would only slow down: they show themselves by not arriving late in the wait.
type gatherer struct {
	window      time.Duration
	lastCommit  time.Time
	fruitless   int
	pausedUntil time.Time
}

const (
	// With this many reports in hand, a commit is already worth its cost.
	enoughToCommit = 32
	maxFruitless   = 3
	gatherPause    = time.Second
)

func (g *gatherer) wait(first *job, queue chan *job) {
	now := time.Now()
	if first.size+len(queue) >= enoughToCommit || now.Sub(g.lastCommit) >= g.window || now.Before(g.pausedUntil) {
		return
	}
	time.Sleep(g.window / 2)
	early := len(queue)
	time.Sleep(g.window / 2)
	if g.fruitless++; len(queue) > early {
		g.fruitless = 0
	} else if g.fruitless >= maxFruitless {
		g.fruitless, g.pausedUntil = 0, now.Add(gatherPause)
	}
}
