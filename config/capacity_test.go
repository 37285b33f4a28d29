package config

import (
	"fmt"
	"strings"
	"testing"
)

// The sizes are where a gateway was seen to store that many new devices, and to fail.
func TestTooLittleCapacityNamesMaxSize(t *testing.T) {
	for _, c := range []struct {
		devices      int
		size         Size
		fails, warns bool
	}{
		{devices: 10000, size: 5e6, fails: true},
		{devices: 10000, size: 77e5, fails: true},
		{devices: 10000, size: 8e6, warns: true},
		{devices: 1000, size: 1e6, warns: true},
		{devices: 10000, size: 23e6},
	} {
		cfg := Config{Status: Status{MaxSize: c.size}}
		for i := range c.devices {
			cfg.Devices = append(cfg.Devices, Device{ID: fmt.Sprint("d", i)})
		}
		err := cfg.CheckCapacity()
		warning := cfg.capacityWarning()
		if strings.Contains(fmt.Sprint(err), "max_size") != c.fails || strings.Contains(warning, "leaves little room") != c.warns {
			t.Errorf("%+v: %q, %v", c, warning, err)
		}
	}
}
