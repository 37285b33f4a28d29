package tspl

import (
	"testing"

	"siterelay/devices/internal/drivertest"
)

func TestSuite(t *testing.T) { drivertest.Simulated(t, Protocol(), Simulate, nil).Run(t) }

func TestReplies(t *testing.T) {
	var scripts []drivertest.Script
	for reply, want := range map[string]string{
		"\x20":     "online",
		"\x0d":     "offline cover_open paper_out ribbon_out",
		"\x72":     "offline cover_open paper_jam paused",
		"\x80":     "offline hardware_error",
		"\x00\x00": "unknown bad_reply",
	} {
		scripts = append(scripts, drivertest.Script{Name: want, Replies: map[string]string{"\x1b!?": reply}, Want: want, Sent: "\x1b!?"})
	}
	drivertest.Play(t, Protocol(), nil, scripts...)
}
