// Package relay is the gateway's truth: it dedupes and versions every change, commits it, and lets any number of followers
// read the resulting log. Nothing is seen or acknowledged before it is on disk.
//
// It joins two packages that do not know each other. internal/log stores and serves events, and knows no shop rule.
// internal/rules decides which events a change leads to, and knows no database. They meet in internal/state.
//
// A report goes from its sender to a follower like this:
//
//  1. ParseReports reads the request's body (report_parse.go).
//  2. Relay.Report checks each report and masks card numbers (report_check.go), still on the caller's goroutine.
//  3. It queues a job for the log's one writer (gateway.go), which begins a state.Txn for all the jobs that wait.
//  4. rules.Gateway.Report drops a repeated or stale report, derives the device's new state, and stages an event if that differs.
//  5. The writer commits the Txn to SQLite. If that fails, the Txn is dropped and the caller gets ErrUnavailable.
//  6. The writer applies the Txn to the state in memory, closes Changed, and only then answers the caller.
//  7. Each follower wakes, and reads the events After its own cursor.
//
// A command (package commands) and a polled reading join that path at step 3.
// While nothing can be stored, alerts alone learn of faults from Unstored (standby.go).
// A hub has the same log under other rules, which only copy its sites' events: see OpenMirror.
package relay

import (
	"context"
	"time"

	"siterelay/devices"
	"siterelay/relay/commands"
	"siterelay/relay/internal/log"
	"siterelay/relay/internal/rules"
	"siterelay/relay/setup"
)

// The errors that callers tell apart.
var (
	// ErrInUse means that another gateway has the data folder.
	ErrInUse = log.ErrInUse
	// ErrUnavailable means that nothing was stored, and that the same request may succeed later.
	ErrUnavailable = log.ErrUnavailable
	// ErrTrimmed and ErrUnknownCursor say why a follower cannot go on from its cursor. It starts again from a Snapshot.
	ErrTrimmed       = log.ErrTrimmed
	ErrUnknownCursor = log.ErrUnknownCursor
)

// Relay is an open data folder. It is safe for concurrent use.
type Relay struct {
	// Inputs has the calls that change state.
	Inputs
	// Reader has the calls that follow and search the log, such as Head, Changed, After, Snapshot and History, and its Health.
	*log.Reader

	log      *log.Log
	options  Options
	notices  noticeBoard
	lastSeen rules.LastSeen
	// standby is nil on a hub.
	standby *standby
}

// Inputs is how changes reach a Relay. A gateway applies them, and a hub refuses reports and commands.
type Inputs interface {
	// Report applies reports in order, and returns once their outcomes would survive a power cut.
	// The relay may keep the reports' maps and slices.
	Report(ctx context.Context, reports []Report) ([]Outcome, error)
	// Command carries one out, and gives the seq of the event that shows its effect.
	// The error is a *commands.Refusal, or wraps ErrUnavailable. It does not begin once ctx has ended.
	Command(ctx context.Context, command commands.Command) (seq int64, err error)
	// Observe takes a polled device's reading. It never blocks, and an unchanged reading writes nothing.
	Observe(id string, reading devices.Reading)
	// Configure replaces Options.Setup. If it fails, shop still takes effect once the store can be written.
	Configure(ctx context.Context, shop setup.Shop) error
}

// Close finishes the commit that is under way, and frees the data folder. A call that still waits gets ErrUnavailable.
func (r *Relay) Close() {
	r.log.Close()
	if r.standby != nil {
		r.standby.stop()
	}
}

// Dir is the data folder.
func (r *Relay) Dir() string { return r.options.Dir }

// Now is the wall clock that stamps events.
func (r *Relay) Now() time.Time { return r.options.Now() }

// openLog opens the log under a set of rules. Nothing else tells a gateway from a hub.
func (r *Relay) openLog(ruleSet log.Rules) error {
	opened, err := log.Open(r.options.forLog(), ruleSet)
	if err != nil {
		return err
	}
	r.log = opened
	r.Reader = opened.Reader()
	return nil
}
