package star

import (
	"strings"
	"testing"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
	"siterelay/devices/internal/stream"
)

func TestSuite(t *testing.T) { drivertest.Simulated(t, Protocol(), Simulate, nil).Run(t) }

func TestReplies(t *testing.T) {
	var scripts []drivertest.Script
	for status, want := range map[string]string{
		"\x06\x00\x20\x00":         "online", // drawer, ETB, command error
		"\x00\x13\x00\x00\x11\x04": "degraded paper_low",
		"\x08\x00\x00\x0c":         "offline paper_out",
		"\x08\x6c\x06\x00":         "offline cover_open cutter_error hardware_error overheat paper_jam",
		"\x08\x00\x08\x00":         "offline printer_error",
		"\x40\x00\x00\x00":         "offline printer_offline",
		"\x00\x01\x00\x00":         "unknown bad_reply",
	} {
		replies := map[string]string{"\x1b\x06\x01": "\x23\x06" + status + "\x00\x02\x00"}
		scripts = append(scripts, drivertest.Script{Name: want, Replies: replies, Want: want, Sent: "\x1b\x06\x01"})
	}
	drivertest.Play(t, Protocol(), nil, scripts...)
}

func TestStatusPortHasItsOwnQuery(t *testing.T) {
	query := "2" + strings.Repeat("\x00", 50)
	at9101 := devices.Protocol{Open: func(target devices.Target) (devices.Driver, error) {
		return stream.Open(target, 0, func(c *stream.Conn) devices.Reading { c.Port = "9101"; return ask(c) })
	}}
	replies := map[string]string{query: "\x23\x86" + strings.Repeat("\x00", 9)}
	drivertest.Play(t, at9101, nil, drivertest.Script{Replies: replies, Want: "online", Sent: query})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("\x23\x86\x28\x00\x00\x00\x00\x04\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, reply []byte) {
		if block, _ := parse(reply); block != nil && block[2]&0x08 != 0 && toReading(block).State == devices.Online {
			t.Errorf("% x is online", block)
		}
	})
}
