// Package rollout is the hub's end of config for its sites. It stores named files and sends each site those that match
// it. It also keeps a copy of each site's own config, for the gateway that replaces a dead one.
//
// Nothing is queued for a site. Each beat says what its gateway has, and the hub sends what differs. So a shop that
// was off, a lost message and a hub that was killed are all the same case.
//
//   - catalog.go: the files, and which a site is to have. No I/O.
//   - decide.go: a site's state and its next step, from its report. No I/O.
//   - rollout.go: what the hub's follower calls for each site. courier.go carries a step out.
//   - admin.go: what the routes call.
//   - catalog_file.go and copies.go: the data folder.
//
// The messages are in relay/internal/backhaul/config.go, and the gateway's end is uplink.ManagedConfig.
package rollout
