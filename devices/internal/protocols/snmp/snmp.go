// Package snmp reads a printer's state and supplies from the Host Resources and Printer MIBs, over SNMP v1, v2c or v3.
// agent.go makes the requests, tables.go says which objects are read, and status.go what they mean.
package snmp

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"time"

	"github.com/gosnmp/gosnmp"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/network"
)

// Protocol is the snmp:// driver.
func Protocol() devices.Protocol {
	return devices.Protocol{
		Scheme:   "snmp",
		Usage:    "snmp://HOST[:161]",
		Summary:  "Network printers: state, faults and supply levels",
		Kind:     devices.Printer,
		Interval: 30 * time.Second,
		Options:  options(),
		Open:     open,
	}
}

type driver struct {
	host string
	port uint16
	// versions are tried in turn, since an agent ignores one that it does not speak. The last to work goes first.
	versions  []gosnmp.SnmpVersion
	community string
	user      *user
}

func open(target devices.Target) (devices.Driver, error) {
	address, err := probe.HostPort(target.Address, 161)
	if err != nil {
		return nil, err
	}
	// HostPort has checked both parts.
	host, port, _ := net.SplitHostPort(address)
	number, _ := strconv.ParseUint(port, 10, 16)
	d := &driver{host: host, port: uint16(number)}
	if err := d.configure(target.Options); err != nil {
		return nil, err
	}
	return d, nil
}

// attempts is how often the first query is sent in all, over every version.
const attempts = 4

func (d *driver) Probe(ctx context.Context) devices.Reading {
	addresses, err := network.Lookup(ctx, d.host)
	if err != nil {
		return probe.Unreachable(ctx, err)
	}
	address := addresses[0]
	wait := time.Second
	if deadline, ok := ctx.Deadline(); ok {
		wait = time.Until(deadline) / attempts
	}
	var failure error
	gotDatagram := false
	for i, version := range d.versions {
		agent, err := dial(ctx, d.client(ctx, address, version, wait))
		if err != nil {
			return probe.Unreachable(ctx, network.Classify(address, err))
		}
		reading, err := agent.read()
		agent.close()
		if err == nil {
			d.versions[0], d.versions[i] = d.versions[i], d.versions[0]
			return reading
		}
		// The failure of a version that got an answer says more than that of one that got none.
		if agent.gotDatagram || !gotDatagram {
			failure = err
			gotDatagram = agent.gotDatagram
		}
		if agent.gotResponse {
			break
		}
	}
	if !gotDatagram {
		failure = network.Classify(address, failure)
	}
	return failureReading(ctx, failure, gotDatagram)
}

func (d *driver) client(ctx context.Context, address netip.Addr, version gosnmp.SnmpVersion, wait time.Duration) *gosnmp.GoSNMP {
	client := &gosnmp.GoSNMP{
		Context:   ctx,
		Target:    address.String(),
		Port:      d.port,
		Version:   version,
		Community: d.community,
		Timeout:   wait,
		Retries:   attempts/len(d.versions) - 1,
	}
	if d.user != nil {
		d.user.apply(client)
	}
	return client
}

func failureReading(ctx context.Context, err error, gotDatagram bool) devices.Reading {
	if reading, ours := probe.OwnFailure(ctx, err); ours {
		return reading
	}
	switch {
	case errors.Is(err, errCredentials):
		return probe.Fault(devices.Unknown, "credentials_rejected", "The agent refuses this user, password or security level.")
	case errors.Is(err, errRefused):
		return probe.Fault(devices.Degraded, devices.ReasonStatusRefused, "The agent answers with an error.")
	case errors.Is(err, errFellSilent):
		return probe.NoReply(ctx, err, false)
	case gotDatagram:
		return probe.BadReply()
	}
	return probe.Fault(devices.Offline, devices.ReasonUnreachable, "No SNMP answer. A wrong community looks the same.")
}
