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
		list = append(list, must(polled, err))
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
		drivertest.Want(t, drivertest.Probe(t, must(driver, err), time.Minute), devices.Unknown, "bad_reply")
	}
	if connections.Load() != 1 {
		t.Errorf("%d connections", connections.Load())
	}
}

func TestOneLostReplyDoesNotHideASlowPrintersPaper(t *testing.T) {
	t.Parallel()
	const lost, low = 0, 0x1e
	for name, replies := range map[string][]int32{
		"known to be slow": {low, lost, low},
		"lost at first":    {lost, low, low, low, low, low, low, low, low},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			drivertest.Want(t, probeSlowPaperSensor(t, replies), devices.Degraded, "paper_low")
		})
	}
}

// probeSlowPaperSensor probes an ESC/POS printer once for each of its replies about paper, and gives the last reading.
func probeSlowPaperSensor(t *testing.T, replies []int32) (got devices.Reading) {
	var paper atomic.Int32 // the reply to the fourth query, or 0 for none
	printer := drivertest.Serve(t, func(c net.Conn) {
		for query := make([]byte, 3); ; {
			if _, err := io.ReadFull(c, query); err != nil {
				return
			}
			switch reply := byte(paper.Load()); {
			case string(query) != "\x10\x04\x04":
				_, _ = c.Write([]byte{0x12})
			case reply != 0:
				time.Sleep(450 * time.Millisecond) // the sensor is really this slow
				_, _ = c.Write([]byte{reply})
			}
		}
	})
	driver, _, err := Open("escpos://"+printer, nil)
	must(driver, err)
	for _, reply := range replies {
		paper.Store(reply)
		got = drivertest.Probe(t, driver, 10*time.Second)
	}
	return got
}
