package drivers

import (
	"crypto/tls"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/drivertest"
	"siterelay/devices/internal/protocols/epos"
	"siterelay/devices/internal/protocols/escl"
	"siterelay/devices/internal/protocols/ipp"
	"siterelay/devices/internal/webtest"
	"siterelay/relay/pin"
)

func TestAnUnverifiedCertificateIsInTheReading(t *testing.T) {
	for url, simulator := range map[string]string{
		"ipps://@/ipp/print": drivertest.Start(t, ipp.Simulate).Addr(),
		"escl://@?tls=true":  drivertest.Start(t, escl.Simulate).Addr(),
		"epos://@?tls=true":  drivertest.Start(t, epos.Simulate).Addr(),
	} {
		var shown atomic.Pointer[tls.Certificate]
		var mute atomic.Bool
		address := drivertest.Serve(t, func(c net.Conn) {
			secure := tls.Server(c, &tls.Config{Certificates: []tls.Certificate{*shown.Load()}})
			if secure.Handshake() != nil || mute.Load() {
				return
			}
			device := must(net.Dial("tcp", simulator))
			defer device.Close()
			go func() { _, _ = io.Copy(device, secure) }()
			_, _ = io.Copy(secure, device)
		})
		driver, _, err := Open(strings.Replace(url, "@", address, 1), nil)
		var model string
		for i, state := range []devices.State{devices.Online, devices.Online, devices.Unknown} {
			shown.Store(webtest.Certificate(t))
			mute.Store(state == devices.Unknown)
			got := drivertest.Probe(t, must(driver, err), time.Minute)
			if i == 0 {
				model = got.Info["model"]
			}
			if got.State != state || got.Info["certificate"] != pin.Of(shown.Load().Certificate[0]).Hex() || got.Info["model"] != model {
				t.Errorf("%s, probe %d: %+v", url, i, got)
			}
		}
	}
}
