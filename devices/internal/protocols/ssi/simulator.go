package ssi

import (
	"encoding/binary"

	"siterelay/devices/internal/simulate"
)

// Simulate starts a scanner behind a serial device server on loopback. It has no faults.
func Simulate() (*simulate.Device, error) {
	return simulate.NewDevice(func(string) map[string]string {
		return map[string]string{requestRevision: packet(opRevision, "SIM00-002-R04   F \xff \x01\x01")}
	})
}

func packet(opcode byte, data string) string {
	body := append([]byte{byte(headerSize + len(data)), opcode, 0, 0x80}, data...)
	return string(binary.BigEndian.AppendUint16(body, checksum(body)))
}
