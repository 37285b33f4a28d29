package session

import (
	"context"
	"slices"
	"sync"
	"time"

	"siterelay/rtc/wire"
)

// A fan-out costs about the same for one event as for fifty, and grows with the clients. Pausing after each
// in proportion to them bounds its share of the CPU, and adds nothing to an event that comes after a quiet spell.
const (
	gapPerClient = 400 * time.Microsecond
	maxGap       = 33 * time.Millisecond
	// In a rush clients take turns in cohorts, so that none waits for the gap and then for all the others too.
	cohorts    = 3
	allCohorts = -1
	// frozenAfter is in milliseconds. Run looks at the relay every second.
	frozenAfter = 1500
	// leaseGap keeps a flood of typing from waking every session for every message.
	leaseGap = 50 * time.Millisecond
)

func (s *Session) cohort() int { return int(s.id % cohorts) }

// released is the last event that this session may send live. Sessions that move in step can share each frame.
func (s *Session) released() int64 { return s.group.released[s.cohort()].Load() }

// Release lets every session send what has been committed so far, and any change of notices or of the unconfirmed set.
// It reports whether there were new events. Run calls it.
func (g *Group) Release() (moved bool) {
	g.releasing.Lock()
	defer g.releasing.Unlock()
	return g.release(allCohorts)
}

func (g *Group) releaseCohort(cohort int) (moved bool) {
	g.releasing.Lock()
	defer g.releasing.Unlock()
	return g.release(cohort)
}

// releaseIfFrozen keeps a session that wakes first after a freeze from vouching for what was true before it.
func (g *Group) releaseIfFrozen(now int64) {
	if now-g.lookedAt.Load() <= frozenAfter {
		return
	}
	g.releasing.Lock()
	defer g.releasing.Unlock()
	if now-g.lookedAt.Load() > frozenAfter {
		g.release(allCohorts)
	}
}

// release reads notices, the head and the unconfirmed set in that order, and publishes them in reverse. So neither
// an event nor the end of a stale notice reaches a client before the devices that became unconfirmed ahead of it.
func (g *Group) release(chosen int) (moved bool) {
	now := g.clock()
	var notices []wire.Notice
	for _, notice := range g.options.Relay.Notices() {
		notices = append(notices, wire.Notice(notice))
	}
	head := g.options.Relay.Head().Seq
	g.refreshUnconfirmed()
	newNotices := !slices.Equal(notices, *g.notices.Load())
	for cohort := range cohorts {
		if chosen == cohort || chosen == allCohorts || newNotices {
			moved = g.releaseEvents(cohort, head) || moved
		}
	}
	if newNotices {
		g.notices.Store(&notices)
		g.wake(everyone)
	}
	g.lookedAt.Store(now)
	return moved
}

func (g *Group) releaseEvents(cohort int, head int64) (moved bool) {
	if g.released[cohort].Swap(head) == head {
		return false
	}
	g.wake(func(s *Session) bool { return s.cohort() == cohort })
	return true
}

// Run paces the fan-out until ctx ends.
func (g *Group) Run(ctx context.Context) {
	var typing sync.WaitGroup
	defer typing.Wait()
	typing.Go(func() { g.paceLeases(ctx) })
	// Some notices come and go with time alone.
	tick := time.Tick(time.Second)
	for ctx.Err() == nil {
		changed := g.options.Relay.Changed()
		if g.Release() {
			g.takeTurns(ctx)
		}
		select {
		case <-changed:
		case <-tick:
		case <-g.confirmationsDue():
		case <-ctx.Done():
		}
	}
}

// takeTurns releases one cohort after another, until a whole round has had nothing new.
func (g *Group) takeTurns(ctx context.Context) {
	due := time.Now()
	for cohort, idle := 0, 0; idle < cohorts && ctx.Err() == nil; cohort = (cohort + 1) % cohorts {
		// Counted from when the last turn was due, since a sleep overruns on a busy core.
		turn := g.updateGap() / cohorts
		if due = due.Add(turn); time.Until(due) < turn/2 {
			due = time.Now().Add(turn / 2)
		}
		time.Sleep(time.Until(due))
		idle++
		if g.releaseCohort(cohort) {
			idle = 0
		}
	}
}

func (g *Group) updateGap() time.Duration {
	gap := min(time.Duration(g.count())*gapPerClient, maxGap)
	g.gap.Store(gap.Milliseconds())
	return gap
}

func (g *Group) count() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.sessions)
}

func (g *Group) paceLeases(ctx context.Context) {
	for {
		select {
		case <-g.leasesChanged:
			g.wake(everyone)
			time.Sleep(leaseGap)
		case <-ctx.Done():
			return
		}
	}
}

func everyone(*Session) bool { return true }

func (g *Group) wake(chosen func(*Session) bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.sessions {
		if chosen(s) {
			s.Wake()
		}
	}
}
