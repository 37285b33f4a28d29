package zvt

import "siterelay/devices/internal/simulate"

// Simulate starts a terminal with the default password on loopback. Its faults are battery_low and
// every status that needs attention, such as end_of_day_required.
func Simulate() (*simulate.Device, error) {
	return simulate.NewDevice(func(fault string) map[string]string {
		sized := func(head, value string) string { return head + string([]byte{byte(len(value))}) + value }
		var status byte
		for code, reason := range needsAttention() {
			if reason == fault {
				status = code
			}
		}
		tags := sized("\xe4", sized("\x1f\x40", "Counter terminal")+sized("\x1f\x41", "2.3.1"))
		if fault == "battery_low" {
			tags += sized("\x1f\x55", "\x00\x04")
		}
		return map[string]string{
			enquiry + "\x00\x00\x00": acknowledgement + sized("\x06\x0f", string([]byte{status})+sized("\x06", tags)),
		}
	})
}
