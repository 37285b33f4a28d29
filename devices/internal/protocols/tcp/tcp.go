// Package tcp tells whether a port accepts connections. It sends nothing.
package tcp

import (
	"context"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/network"
)

// Protocol is the tcp:// driver.
func Protocol() devices.Protocol {
	return devices.Protocol{
		Scheme:   "tcp",
		Usage:    "tcp://HOST:PORT",
		Summary:  "Anything with an open port: reachable only",
		Kind:     devices.Other,
		Interval: 30 * time.Second,
		Open: func(target devices.Target) (devices.Driver, error) {
			address, err := probe.HostPort(target.Address, 0)
			return driver(address), err
		},
	}
}

type driver string

func (d driver) Probe(ctx context.Context) devices.Reading {
	conn, err := network.Dial(ctx, "tcp", string(d))
	if err != nil {
		reading := probe.Unreachable(ctx, err)
		reading.ReachableOnly = true
		return reading
	}
	devices.Tracef(ctx, "connected to %s", conn.RemoteAddr())
	_ = conn.Close()
	return devices.Reading{State: devices.Online, Detail: "Reachable only: the port accepts connections.", ReachableOnly: true}
}
