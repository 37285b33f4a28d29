package honeywell

import "siterelay/devices/internal/simulate"

// Simulate starts a scanner behind a serial device server on loopback. It has no faults.
func Simulate() (*simulate.Device, error) {
	return simulate.NewDevice(func(string) map[string]string {
		return map[string]string{
			query: "Product Name: Handheld 2D\r\nSoftware Part Number: SIM000031\r\nSerial Number: H2D00219\r\nREVINF" + ack + ".",
		}
	})
}
