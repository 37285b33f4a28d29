// Package escl reads a document scanner's state over eSCL, which is also sold as AirScan.
package escl

import (
	"context"
	"encoding/xml"
	"net/url"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/web"
)

const statusPath = "/eSCL/ScannerStatus"

// Protocol is the escl:// driver.
func Protocol() devices.Protocol {
	return devices.Protocol{
		Scheme:   "escl",
		Usage:    "escl://HOST[:80]",
		Summary:  "Document scanners (AirScan): state and feeder",
		Kind:     devices.Scanner,
		Interval: 30 * time.Second,
		Options:  web.QueryOptions(),
		Open: func(target devices.Target) (devices.Driver, error) {
			return web.OpenQuery(target, web.Request{URL: url.URL{Path: statusPath}}, parseReply)
		},
	}
}

func parseReply(ctx context.Context, body []byte) devices.Reading {
	// Only local names count, since some scanners leave their prefixes undeclared. Jobs are never read.
	var status struct {
		XMLName  xml.Name `xml:"ScannerStatus"`
		State    string
		AdfState string
	}
	if err := web.DecodeXML(body, &status); err != nil {
		devices.Tracef(ctx, "not a ScannerStatus: %.200v", err)
		return probe.BadReply()
	}
	devices.Tracef(ctx, "received State=%.40q AdfState=%.60q", status.State, status.AdfState)

	var found probe.Findings
	fault := feederFault(strings.TrimSpace(status.AdfState))
	found.AddIf(fault != "", devices.Degraded, fault)
	switch strings.TrimSpace(status.State) {
	case "Idle", "Processing":
	case "Testing":
		found.Add(devices.Maintenance, "device_maintenance")
	case "Stopped":
		found.AddIf(fault == "", devices.Degraded, "scanner_stopped")
	case "Down":
		found.Add(devices.Offline, "out_of_order")
	case "":
		return probe.Fault(devices.Unknown, devices.ReasonStatusUnavailable, "The scanner answers, but gives no state.")
	default:
		return probe.BadReply()
	}
	return found.Reading()
}

func feederFault(adfState string) string {
	switch strings.TrimPrefix(adfState, "ScannerAdf") {
	case "Jam":
		return "paper_jam"
	case "HatchOpen", "DoorOpen":
		return "cover_open"
	case "Mispick", "MultipickDetected", "DuplexPageTooShort", "DuplexPageTooLong", "InputTrayFailed", "InputTrayOverloaded":
		return "feeder_fault"
	}
	return ""
}
