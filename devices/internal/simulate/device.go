package simulate

import (
	"bytes"
	"io"
	"net"
	"sync/atomic"
)

// Device is a simulated device that answers each of a fixed set of queries.
type Device struct {
	*Server
	fault atomic.Value
}

// NewDevice starts a device. replies maps each query to its answer, given the present fault.
func NewDevice(replies func(fault string) map[string]string) (*Device, error) {
	d := &Device{}
	d.SetFault("")
	var err error
	d.Server, err = Listen(func(c net.Conn) { Answer(c, replies(d.fault.Load().(string))) })
	return d, err
}

// SetFault names the reason that the driver should find. Empty is healthy.
func (d *Device) SetFault(reason string) { d.fault.Store(reason) }

// Answer replies to each query in replies until the line closes. Anything else gets silence.
func Answer(line io.ReadWriter, replies map[string]string) {
	const longestQuery = 64
	var received []byte
	for b := make([]byte, 1); ; {
		if _, err := io.ReadFull(line, b); err != nil {
			return
		}
		received = append(received[max(len(received)-longestQuery, 0):], b[0])
		for query, reply := range replies {
			if bytes.HasSuffix(received, []byte(query)) {
				received = received[:0]
				_, _ = io.WriteString(line, reply)
			}
		}
	}
}
