// Package devices says what a device's status is, and polls devices for it.
//
// Start with reading.go (the status) and driver.go (the one-method interface that every protocol implements). Then
// poller.go, which runs one worker for each device, and worker.go, that device's loop: wait for a slot (slots.go), probe
// (attempt.go), hold back a first failure (debounce.go), deliver, and wait (backoff.go).
//
// The packages below it:
//
//	drivers             the table of protocols; turns a URL into a Driver
//	discover            finds printers and scanners on a network
//	network             look-ups and connections that tell this machine's failures from a device's
//	shop                simulated devices, for the demo, benchmarks and tests
//	internal/protocols  one package for each protocol, with its simulator
//	internal/...        the rest are helpers that the protocols share
//
// To add a protocol, add a package under internal/protocols and one row in drivers.All.
package devices
