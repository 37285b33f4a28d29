// Package board holds the present verdict on trade for every group and site of a gateway or a hub.
//
// Start with Board in this file. follow.go reads the log into counts of devices (device.go, group.go, site.go), at a fixed
// cost for each event. view.go makes the rows of the groups that changed: judgement.go finds the devices to blame,
// since.go says when a verdict began, and words.go and why.go put it in a shop's words.
package board

import (
	"context"
	"sync"
	"time"

	"siterelay/relay"
	"siterelay/relay/coverage"
	"siterelay/relay/event"
	"siterelay/relay/hub"
	"siterelay/relay/trade"
)

const (
	// tick is the longest that Run sleeps. A stuck writer announces nothing, so only a look finds it.
	tick = time.Second
	// Run makes a new View at most every minRest, and rests for restFactor times as long as the last one took.
	minRest    = 50 * time.Millisecond
	restFactor = 50
)

// Options sets up a Board. Relay is required.
type Options struct {
	Relay *relay.Relay
	// Site is a gateway's name.
	Site string
	// Hub is nil on a gateway.
	Hub Hub
	// Zone is the time zone of a gateway, and of a hub's sites that name none. Nil means the machine's.
	Zone func() *time.Location
}

// Hub is what a hub knows of its sites beside their events. A *hub.Hub is one.
type Hub interface {
	HoursVersion(site string) int64
	AnyHoursVersion() int64
	Present(site string) hub.Present
	Coverage(site string) coverage.Record
}

// View is the verdicts at one moment. Callers share it, and must not change it.
type View struct {
	// Version counts a Board's views from 1.
	Version int64
	// Seq is the log's head when the rows last changed. They count every event up to it.
	Seq int64
	// Rows is worst first, and then by site and group. It is never nil.
	Rows []trade.Row
}

// Board is safe for concurrent use.
type Board struct {
	options Options

	mu sync.Mutex
	// seq is the last event that was read, and unconfirmed the list that held there. It is nil before the first reading.
	seq         int64
	unconfirmed *event.Unconfirmed
	devices     map[string]*device
	sites       map[string]*site
	// staleSince, unless 0, is when the relay's state was first seen not to be current.
	staleSince int64
	steps      stepWatch
	// hoursVersion is the hub's AnyHoursVersion when the sites' terms were last checked.
	hoursVersion int64
	// dirty has the groups whose row may be out of date, and shown those that have a row, in the View's order.
	dirty []*group
	shown []*group
	// nextChange is the next time at which some group opens or closes.
	nextChange int64
	view       *View
	changed    chan struct{}
}

// New reads nothing yet. The first View does.
func New(options Options) *Board {
	if options.Zone == nil {
		options.Zone = func() *time.Location { return time.Local }
	}
	return &Board{
		options: options,
		devices: map[string]*device{},
		sites:   map[string]*site{},
		view:    &View{Version: 1, Rows: []trade.Row{}},
		changed: make(chan struct{}),
	}
}

// View catches up with the log first. It gives the same pointer until a row changes, and works without Run.
func (b *Board) View() *View {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refresh()
	return b.view
}

// Changed is closed when there is a new View. Take it before View, so that nothing falls between.
func (b *Board) Changed() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.changed
}

// Record gives a site's hours, needs and zone as of the last View, without its watched time. Callers must not change it.
func (b *Board) Record(name string) coverage.Record {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.options.Hub == nil {
		name = ""
	}
	if s := b.sites[name]; s != nil {
		return s.record
	}
	return coverage.Record{}
}

// Run closes Changed when it is due, until ctx ends.
func (b *Board) Run(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	var restUntil time.Time
	for {
		changed := b.options.Relay.Changed()
		if start := time.Now(); start.Before(restUntil) {
			// Events are read at once even so: only the newest are cheap to read.
			b.readLog()
			timer.Reset(restUntil.Sub(start))
		} else {
			timer.Reset(b.refreshUntilNext())
			rest := max(minRest, restFactor*time.Since(start))
			restUntil = start.Add(min(rest, tick))
		}
		select {
		case <-changed:
		case <-timer.C:
		case <-ctx.Done():
			return
		}
	}
}

func (b *Board) readLog() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.follow()
}

// refreshUntilNext refreshes the View, and gives how long it holds if the log stays as it is.
func (b *Board) refreshUntilNext() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refresh()
	left := min(b.nextChange-b.now(), tick.Milliseconds())
	return time.Duration(left) * time.Millisecond
}

// now is the present in Unix milliseconds.
func (b *Board) now() int64 { return b.options.Relay.Now().UnixMilli() }
