package drivers

import (
	"io"
	"net"
	"strings"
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
