package star

import "siterelay/devices/internal/simulate"

// Simulate starts a printer's print port on loopback. Its faults are paper_low, paper_out and cover_open.
func Simulate() (*simulate.Device, error) {
	return simulate.NewDevice(func(fault string) map[string]string {
		status := map[string]string{
			"":           "\x00\x00\x00\x00",
			"paper_low":  "\x00\x00\x00\x04",
			"paper_out":  "\x08\x00\x00\x0c",
			"cover_open": "\x28\x00\x00\x00",
		}[fault]
		return map[string]string{lineQuery: "\x23\x86" + status + "\x00\x00\x00\x00\x00"}
	})
}
