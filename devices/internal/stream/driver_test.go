package stream

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
)

func TestASilentDeviceIsSeldomWaitedForInFull(t *testing.T) {
	var answers atomic.Bool
	address := drivertest.Serve(t, func(c net.Conn) {
		if answers.Load() {
			_, _ = io.WriteString(c, "!")
		}
	})
	var waits string
	driver, err := Open(devices.Target{Address: address}, 0, func(conn *Conn) devices.Reading {
		if conn.ReplyWait(0) > silentTimeout {
			waits += "F" // a full wait
		} else {
			waits += "-"
		}
		conn.Read(time.Now().Add(time.Minute))
		return conn.NoReply()
	})
	if err != nil {
		t.Fatal(err)
	}
	for i := range 12 {
		answers.Store(i >= 10)
		drivertest.Probe(t, driver, time.Minute)
	}
	if waits != "F-------F--F" {
		t.Errorf("waits: %s", waits)
	}
}

func TestOneSilenceDoesNotShutOutASlowDevice(t *testing.T) {
	const latency = silentTimeout + 100*time.Millisecond
	var silent atomic.Bool
	address := drivertest.Serve(t, func(c net.Conn) {
		_, _ = c.Read(make([]byte, 1))
		if !silent.Load() {
			time.Sleep(latency) // the device is really this slow
			_, _ = io.WriteString(c, "!")
		}
	})
	driver, err := Open(devices.Target{Address: address}, 0, func(conn *Conn) devices.Reading {
		conn.Send("?")
		if conn.Read(time.Now().Add(conn.ReplyWait(1))) == nil {
			return conn.NoReply()
		}
		return devices.Reading{State: devices.Online}
	})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []devices.State{devices.Online, devices.Unknown, devices.Online} {
		silent.Store(want == devices.Unknown)
		if got := drivertest.Probe(t, driver, time.Minute); got.State != want {
			t.Errorf("probe %d: %v", i, got)
		}
	}
}
