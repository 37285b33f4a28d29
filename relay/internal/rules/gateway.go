// Package rules is what a shop's devices and notes mean. A rule reads a state.Txn and stages the events that follow from a change.
// It never waits, and sees no database and no real clock, so its tests need neither (see rulestest).
//
// Every change of a device takes the same path: Edit gives a Draft, the change is made to that, and Gateway.Update derives
// the rest (derive.go) and stages an event if anything differs. Changes come from a sender (report.go), the poller (readings.go),
// the config (configure.go), time alone (sweep.go), and people (package commands).
//
// A rule that time drives goes in AfterJobs, one that follows from a device's change in stageDevice, and one that adds
// a field to a device in derive. None needs a change in the log, which stores entities and checkpoints of any kind.
//
// There are two sets of rules, and the log is given one of them: Gateway, and a hub's Mirror.
package rules

import (
	"errors"
	"log/slog"
	"time"

	"siterelay/relay/event"
	"siterelay/relay/internal/clock"
	"siterelay/relay/internal/state"
	"siterelay/relay/setup"
)

// Options sets up a Gateway. Every field is required. relay.Options describes those that it has too.
type Options struct {
	MaxDevices int
	MaxSize    int64
	KeepFor    time.Duration
	CheckNow   func(device string) bool
	CheckAll   func()
	// Notify shows a message to operators until a time, in place of any with its code. An empty message clears it.
	Notify   func(code, message string, until clock.Mono)
	LastSeen *LastSeen
	Logger   *slog.Logger
}

// Gateway is the rules of a shop's gateway, with what they remember outside the state.
// SetConfig and Observe may be called from any goroutine. The rest is for the log's writer.
type Gateway struct {
	decoder
	options Options

	config   configInbox
	readings readingInbox
	// shop indexes the config that is in force.
	shop    shopIndex
	hours   hoursRecorder
	clashes clashDetector
	encoder deviceEncoder
	// siteMaintenance counts only while the checkpoint agrees with it, since its commit may have failed.
	siteMaintenance startedMaintenance

	// started is set by the first commit.
	started bool
	// These say when each is next due. Zero is at once.
	nextSweep   clock.Mono
	nextCleanUp clock.Mono
}

// NewGateway gives rules whose first cycle puts shop in force.
func NewGateway(options Options, shop setup.Shop) *Gateway {
	g := &Gateway{options: options, hours: hoursRecorder{keepFor: options.KeepFor}}
	g.SetConfig(shop)
	return g
}

// CheckStored keeps a gateway out of a hub's data folder.
func (g *Gateway) CheckStored(stored *state.State) error {
	for d := range Devices(stored) {
		if event.SiteOfID(d.ID) != "" {
			return errors.New("this is a hub's data: give the gateway a data folder of its own")
		}
	}
	return nil
}

// BeforeJobs stages what reports and commands must find in place.
func (g *Gateway) BeforeJobs(tx *state.Txn) {
	if tx.ClockStepped {
		g.nextSweep = 0
	}
	if tx.ClockFix != nil {
		g.correctTimes(tx, *tx.ClockFix)
	}
	g.ApplyConfig(tx)
	if tx.Interrupted {
		g.markAllUnconfirmed(tx)
	}
	g.applyReadings(tx)
}

// AfterJobs stages what time alone causes. It comes last, so that a report that is just in time counts.
func (g *Gateway) AfterJobs(tx *state.Txn) {
	g.hours.record(tx)
	g.sweep(tx)
}

// Committed has every device probed after an interruption. At a start the poller does that by itself.
func (g *Gateway) Committed(tx *state.Txn) {
	g.readings.keep()
	if tx.Interrupted && g.started {
		g.options.CheckAll()
	}
	g.started = true
}

// Failed arranges to do again whatever the lost commit may have held and no caller will send again.
func (g *Gateway) Failed() {
	g.readings.retry()
	g.config.retry()
	g.nextSweep = 0
	g.nextCleanUp = 0
}

// NextDue is when the next sweep is, or at once if readings did not fit in the last commit.
func (g *Gateway) NextDue() clock.Mono {
	if g.readings.overflowed {
		return 0
	}
	return g.nextSweep
}
