package tspl

import "siterelay/devices/internal/simulate"

// Simulate starts a printer on loopback. It can have each fault that the driver knows.
func Simulate() (*simulate.Device, error) {
	return simulate.NewDevice(func(fault string) map[string]string {
		return map[string]string{query: string([]byte{faults()[fault]})}
	})
}
