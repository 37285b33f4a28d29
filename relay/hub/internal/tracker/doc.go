// Package tracker decides what a hub holds and shows of each site. It knows no NATS and no database: beats and entries go
// in through a Batch, and events come out through a Store. One goroutine uses a Tracker at a time.
//
// Start at Batch.Commit, then read the Site struct, which names the file of each of its parts.
//
// # Words
//
//   - An entry is a stored message from a site: events, a page of a snapshot, a restart, or its coverage (apply.go).
//   - A beat is a message that is not stored. It says that the gateway is alive, and where its log ends (beat.go).
//   - The cursor is how far the hub has the site's log. Its epoch names one gateway, from one start to its stop.
//   - A run is an unbroken span in which a gateway was watching its devices. An epoch has one or more (coverage.go).
//   - "One silence" is the length of time in Options.Silence.
//   - A beat is verified once the cursor has reached the end that it names. The hub's copy was then complete when that
//     beat arrived (liveness.go).
//
// # Two clocks
//
// An int64 time is Unix milliseconds on the hub's wall clock. A site's own times are moved to it first (clock.go).
//
// A time.Duration that is named "…At" or "…Until" is a point on the listening clock, which Tracker.Advance moves. That
// clock stands still while the hub is not keeping up with NATS, so the hub's own outage makes no site look silent.
package tracker
