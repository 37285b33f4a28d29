// Package simulation tests the real relay, session and client together, under seeded schedules of faults.
// Only the network and the clock are made up. It has no code but its tests:
//
//	go test ./rtc/internal/simulation                        # the quick run
//	go test ./rtc/internal/simulation -schedules 5000        # a long one
//	go test ./rtc/internal/simulation -seed 42 -schedules 1  # a failure again, with what led to it
//
// The schedules of a site and its hub are in relay/hub, whose follower they drive.
package simulation
