package drivers

import (
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
)

func TestEveryRawDriverBacksOffFromASilentPort(t *testing.T) {
	t.Parallel()
	silent := drivertest.Serve(t, func(c net.Conn) { _, _ = io.Copy(io.Discard, c) })
	var list []devices.Polled
	for _, url := range []string{"escpos://@", "zpl://@", "star://@", "tspl://@", "ssi://@", "honeywell://@", "zvt://@?status_enquiry=true&password=123456"} {
		polled, _, err := NewTable().Polled(Device{ID: url, URL: strings.Replace(url, "@", silent, 1), Timeout: 2 * time.Second, Failures: 1})
		list = append(list, check(polled, err))
	}
	details := make(chan [2]string, len(list))
	poller := devices.NewPoller(devices.PollerOptions{Sink: func(id string, got devices.Reading) { details <- [2]string{id, got.Detail} }})
	poller.Set(list)
	go poller.Run(t.Context())
	for range list {
		if got := <-details; !strings.Contains(got[1], "less often") {
			t.Error(got)
		}
	}
}

func TestANewTableKeepsAwayFromAStoppedTerminal(t *testing.T) {
	var connections atomic.Int64
	terminal := drivertest.Serve(t, func(c net.Conn) {
		connections.Add(1)
		_, _ = io.WriteString(c, "\x04\x0f")
		_, _ = io.Copy(io.Discard, c)
	})
	dataDir := t.TempDir()
	for range 2 {
		table := NewTable()
		table.DataDir = dataDir
		driver, _, err := table.Open("zvt://"+terminal+"?status_enquiry=true", nil)
		drivertest.Want(t, drivertest.Probe(t, check(driver, err), time.Minute), devices.Unknown, "bad_reply")
	}
	if connections.Load() != 1 {
		t.Errorf("%d connections", connections.Load())
	}
}
