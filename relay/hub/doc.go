// Package hub keeps one relay equal to many sites, from what their uplinks send over NATS. It holds nothing of them
// that cannot be rebuilt, so any number of hubs can read one stream.
//
// This package does the talking: to NATS, to the relay, and to the HTTP routes. What to make of a site's messages is
// decided in internal/tracker, which knows neither. The messages themselves are in relay/internal/backhaul.
//
// # The way of an event
//
//  1. A gateway's uplink puts its events into the JetStream stream as an entry, under the site's own subject.
//  2. Hub.Run keeps a connection open (connection.go), and on it a consumer that starts where the hub left off (stream.go).
//  3. One goroutine, the follower, gathers all entries and beats that are waiting into a tracker.Batch (follower.go).
//  4. The tracker checks each event, renames its device to SITE:ID, and moves its times to the hub's clock. It takes the
//     event only if it is the next one after the site's cursor, so a repeat is dropped and a gap is noticed.
//  5. One commit of the relay stores the events, the sites' cursors and the place in the stream (store.go).
//     Dashboards and alerts read the hub's log from there, as they would a gateway's.
//
// # The states of a site
//
// Every few seconds a gateway also sends a beat, which is not stored and says where its log ends.
//
//   - Online: the site's cursor has reached the end that a recent beat named, so the hub's copy is known to be complete.
//   - Offline: no beat has come for Options.SiteSilence. As in every state but online, the site's devices are masked as
//     unknown, and keep their last known state for its return.
//   - Out of sync: beats come, but the cursor does not reach them, as after a gap. The hub asks for a snapshot, and takes
//     what differs in it. For those devices it has missed the steps between, so it marks that time as unwatched.
//   - Duplicated: a second gateway sends under the site's name. Its messages are held back until the first has been
//     silent long enough to be gone. If the first speaks again instead, neither is believed until one stops.
//   - Backfilled: a new hub meets a site that is down and can send no snapshot. It reads the site's last state from the
//     stream's old messages, and shows that masked (backfill.go).
//
// While the hub itself is behind the stream or cut off from it, it says so in one notice and times no site out (lag.go).
//
// # Guests
//
// A hub's user can open a site directly. The hub carries the WebRTC offer there (guest.go), and goes on telling the site
// whether the user's token is still valid (grants.go).
package hub
