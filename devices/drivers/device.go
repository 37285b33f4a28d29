package drivers

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"siterelay/devices"
)

// Device is a polled device as a config describes it. Zero values mean the defaults.
type Device struct {
	ID      string
	URL     string
	Options map[string]string
	// MAC, if set, must be the hardware address behind the URL's host.
	MAC      string
	Interval time.Duration
	Timeout  time.Duration
	Failures int
}

// Polled opens the device's driver for the poller. It does no I/O.
func (t *Table) Polled(d Device) (devices.Polled, devices.Protocol, error) {
	driver, protocol, err := t.Open(d.URL, d.Options)
	if err == nil && d.MAC != "" {
		driver, err = t.withMACGuard(d, driver)
	}
	if err != nil {
		return devices.Polled{}, protocol, err
	}
	fingerprint := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", d.URL, d.Options, d.MAC))
	return devices.Polled{
		ID:          d.ID,
		Driver:      driver,
		Interval:    cmp.Or(d.Interval, protocol.Interval),
		Timeout:     d.Timeout,
		Failures:    d.Failures,
		Fingerprint: hex.EncodeToString(fingerprint[:]),
	}, protocol, nil
}
