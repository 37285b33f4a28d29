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
	cohorts = 3
	// leaseGap keeps a flood of typing from waking every session for every message.
	leaseGap = 50 * time.Millisecond
)

func (s *Session) cohort() int { return int(s.id % cohorts) }

// released is the last event that this session may send live. Sessions that move in step can share each frame.
func (s *Session) released() int64 { return s.group.released[s.cohort()].Load() }

// Release lets every session send what has been committed so far, and any change of notices.
// It reports whether there were new events. Run calls it.
func (g *Group) Release() (moved bool) {
	g.refreshNotices()
	head := g.options.Relay.Head().Seq
	for cohort := range cohorts {
		moved = g.release(cohort, head) || moved
	}
	return moved
}

func (g *Group) release(cohort int, head int64) (moved bool) {
	if g.released[cohort].Swap(head) == head {
		return false
	}
	g.wake(func(s *Session) bool { return s.cohort() == cohort })
	return true
}

func (g *Group) refreshNotices() {
	var notices []wire.Notice
	for _, notice := range g.options.Relay.Notices() {
		notices = append(notices, wire.Notice(notice))
	}
	if !slices.Equal(notices, *g.notices.Load()) {
		g.notices.Store(&notices)
		g.wake(everyone)
	}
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
		g.refreshNotices()
		if idle++; g.release(cohort, g.options.Relay.Head().Seq) {
			idle = 0
		}
	}
}

func (g *Group) updateGap() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	gap := min(time.Duration(len(g.sessions))*gapPerClient, maxGap)
	g.gap.Store(gap.Milliseconds())
	return gap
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
