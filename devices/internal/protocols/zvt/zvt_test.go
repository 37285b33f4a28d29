package zvt

import (
	"encoding/hex"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
	"siterelay/devices/internal/simulate"
)

func TestSuite(t *testing.T) {
	drivertest.Simulated(t, Protocol(), Simulate, map[string]string{"status_enquiry": "true"}).Run(t)
}

func TestDialogues(t *testing.T) {
	const sent, private = "\x05\x01\x03\x12\x34\x56", "\x12\x34\x56"
	var scripts []drivertest.Script
	for _, c := range []struct {
		name, frames, want string
		acknowledged       int
	}{
		{"ready", "800000 060f0100", "online", 1},
		{"other positive reply, with data", "84000100 060f01dc", "online", 1},
		{"progress and a receipt", "800000 04ff0117 06d1ff0300123456 060f01df", "offline out_of_order", 1},
		{"status that looks like a digit", "800000 060f01f6", "degraded personalisation_required", 1},
		{"version, then such a status", "800000 060f06f0f0f24142f0", "degraded end_of_day_required", 1},
		{"battery in a container", "800000 060f0ce0068108e481051f55020004", "maintenance battery_low remote_maintenance", 1},
		{"unknown code", "800000 060f0177", "degraded unknown_status", 1},
		{"busy", "849c00", "online", 0},
		{"refused", "841e017d", "degraded status_refused", 0},
		{"aborted while busy", "800000 061e01a0", "online", 1},
		{"aborted", "800000 061e00", "degraded status_refused", 1},
		{"a payment's completion", "800000 060f022700", "unknown bad_reply", 0},
		{"version without status", "800000 060f05f0f0f24142", "unknown bad_reply", 0},
		{"tags cut short", "800000 060f050006021f55", "unknown bad_reply", 0},
		{"transaction result", "800000 040f052700123456 060f0100", "unknown bad_reply", 0},
		{"transaction result behind progress", "800000 04ff0117 040f052700123456", "unknown bad_reply", 0},
		{"transaction result behind the status", "800000 060f0100 040f052700123456", "unknown bad_reply", 0},
		{"half a command behind progress", "800000 04ff0117 040f", "unknown bad_reply", 0},
		{"dial-up", "800000 06d800 060f0100", "unknown bad_reply", 0},
		{"another protocol", "150369", "unknown bad_reply", 0},
	} {
		frames, err := hex.DecodeString(strings.ReplaceAll(c.frames, " ", ""))
		if err != nil {
			t.Fatal(err)
		}
		scripts = append(scripts, drivertest.Script{
			Name: c.name, Replies: map[string]string{sent: string(frames)}, Want: c.want, Private: private,
			Sent: sent + strings.Repeat("\x80\x00\x00", c.acknowledged), Timeout: time.Minute,
		})
	}
	for name, frame := range map[string]string{"progress": "\x04\xff\x01\x17", "receipt": "\x06\xd1\x03" + private} {
		scripts = append(scripts, drivertest.Script{
			Name: name + " that awaits its acknowledgement", Want: "unknown bad_reply", Sent: sent + "\x80\x00\x00", Private: private,
			Replies: map[string]string{sent: "\x80\x00\x00" + frame, "\x80\x00\x00": "\x04\x0f\x02\x27\x00"}, Timeout: time.Minute,
		})
	}
	drivertest.Play(t, Protocol(), map[string]string{"status_enquiry": "true", "password": "123456"}, scripts...)
}

func TestTransactionResultStopsPollingAcrossReloads(t *testing.T) {
	var connections atomic.Int64
	address := drivertest.Serve(t, func(c net.Conn) {
		connections.Add(1)
		_, _ = io.WriteString(c, "\x04\x0f")
		_, _ = io.Copy(io.Discard, c)
	})
	protocol := Protocol()
	for _, password := range []string{"000000", "123456"} {
		driver := drivertest.Open(t, protocol, address, map[string]string{"status_enquiry": "true", "password": password})
		for range 3 {
			drivertest.Want(t, drivertest.Probe(t, driver, time.Minute), devices.Unknown, "bad_reply")
		}
		if connections.Load() != 1 || driver.(devices.Paced).RetryAfter() != 0 {
			t.Errorf("%d connections, or the alert is delayed", connections.Load())
		}
	}
	other := drivertest.Open(t, protocol, drivertest.ClosedPort(t), map[string]string{"status_enquiry": "true"})
	drivertest.Want(t, drivertest.Probe(t, other, time.Minute), devices.Offline, "unreachable")
}

func TestASaleDoesNotClearAWarning(t *testing.T) {
	var reply atomic.Value
	driver := drivertest.Open(t, Protocol(), drivertest.Serve(t, func(c net.Conn) {
		simulate.Answer(c, map[string]string{enquiry + "\x00\x00\x00": reply.Load().(string)})
	}), map[string]string{"status_enquiry": "true"})
	play := func(frames string, state devices.State, reasons ...string) {
		t.Helper()
		reply.Store(frames)
		drivertest.Want(t, drivertest.Probe(t, driver, time.Minute), state, reasons...)
	}
	const status, noPrinter = "\x80\x00\x00\x06\x0f\x01", "printer_not_ready"
	play(status+"\xcc", devices.Degraded, noPrinter)
	play("\x84\xa0\x00", devices.Degraded, noPrinter)
	play(status+"\x00", devices.Online)
	play(status+"\xdc", devices.Online)
	play(status+"\xcc", devices.Degraded, noPrinter)
	for range 10 {
		play(status+"\x9c", devices.Degraded, noPrinter)
	}
	play(status+"\x9c", devices.Online)
}

func TestOnlyAnUnreachedTerminalIsRetriedQuickly(t *testing.T) {
	hangsUp := drivertest.Serve(t, func(c net.Conn) { _, _ = c.Read(make([]byte, 6)) })
	for address, want := range map[string]time.Duration{hangsUp: time.Minute, drivertest.ClosedPort(t): 0} {
		driver := drivertest.Open(t, Protocol(), address, map[string]string{"status_enquiry": "true"})
		drivertest.Probe(t, driver, time.Minute)
		if got := driver.(devices.Paced).RetryAfter(); got != want {
			t.Errorf("retry after %s, want %s", got, want)
		}
	}
}

func FuzzCompletion(f *testing.F) {
	f.Add([]byte("\xf0\xf0\xf1A\x00\x06\x07\xe4\x05\x1f\x55\x02\x00\x04"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, ok := parseCompletion(data); ok && s.batteryLow && s.reading().State == devices.Online {
			t.Errorf("% x is online", data)
		}
	})
}

func TestAStopOutlastsARestartUntilItsFileIsDeleted(t *testing.T) {
	var connections atomic.Int64
	address := drivertest.Serve(t, func(c net.Conn) {
		connections.Add(1)
		_, _ = io.WriteString(c, "\x04\x0f")
		_, _ = io.Copy(io.Discard, c)
	})
	target := devices.Target{Address: address, DataDir: filepath.Join(t.TempDir(), "new"), Options: map[string]string{"status_enquiry": "true", "password": "000000"}}
	var driver devices.Driver
	name := "zvt-stop-" + strings.ReplaceAll(address, ":", "-")
	for range 2 {
		driver, _ = Protocol().Open(target)
		if got := drivertest.Probe(t, driver, time.Minute); !strings.Contains(got.Detail, name) || connections.Load() != 1 {
			t.Fatalf("%q after %d connections", got.Detail, connections.Load())
		}
	}
	if err := os.Remove(filepath.Join(target.DataDir, name)); err != nil {
		t.Fatal(err)
	}
	drivertest.Probe(t, driver, time.Minute)
	if connections.Load() != 2 {
		t.Error("it is not polled again")
	}
}
