// Package epos reads an Epson receipt printer's status through ePOS-Print, its web service.
package epos

import (
	"cmp"
	"context"
	"encoding/xml"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/web"
)

const (
	servicePath = "/cgi-bin/epos/service.cgi"
	namespace   = "http://www.epson-pos.com/schemas/2011/03/epos-print"
	// emptyJob prints nothing, and is answered with the status.
	emptyJob = `<epos-print xmlns="` + namespace + `"></epos-print>`
	// serviceTimeout, in milliseconds, lets the service say that the mechanism is silent before a probe gives up.
	serviceTimeout = "3000"
)

// Protocol is the epos:// driver.
func Protocol() devices.Protocol {
	return devices.Protocol{
		Scheme:   "epos",
		Usage:    "epos://HOST[:80]",
		Summary:  "Epson receipt printers with ePOS-Print: paper, cover and cutter",
		Kind:     devices.Printer,
		Interval: 30 * time.Second,
		Open:     open,
		Options:  append(web.QueryOptions(), devices.Option{Name: "device_id", Help: "the printer's ePOS device ID", Default: "local_printer"}),
	}
}

func open(target devices.Target) (devices.Driver, error) {
	query := url.Values{"devid": {cmp.Or(target.Options["device_id"], "local_printer")}, "timeout": {serviceTimeout}}
	return web.OpenQuery(target, web.Request{
		URL:    url.URL{Path: servicePath, RawQuery: query.Encode()},
		Header: http.Header{"Content-Type": {"text/xml; charset=utf-8"}, "SOAPAction": {`""`}},
		Body:   envelope(emptyJob),
	}, new(printer).parseReply)
}

func envelope(body string) []byte {
	return []byte(`<?xml version="1.0" encoding="utf-8"?>` +
		`<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>` + body + `</s:Body></s:Envelope>`)
}

type response struct {
	XMLName xml.Name
	Success string `xml:"success,attr"`
	Code    string `xml:"code,attr"`
	Status  string `xml:"status,attr"`
	// Enclosed is the response itself when this element is its SOAP envelope.
	Enclosed *response `xml:"Body>response"`
}

type printer struct{ warnings probe.Warnings }

func (p *printer) parseReply(ctx context.Context, body []byte) devices.Reading {
	var root response
	err := web.DecodeXML(body, &root)
	r := cmp.Or(root.Enclosed, &root)
	isResponse := r.XMLName.Local == "response" && (r.Success != "" || r.XMLName.Space == namespace)
	if err != nil || !isResponse {
		probe.TraceBytes(ctx, "received", body)
		return probe.BadReply()
	}
	devices.Tracef(ctx, "received success=%.40q code=%.40q status=%.40q", r.Success, r.Code, r.Status)
	if r.Status == "" {
		return probe.Fault(devices.Unknown, devices.ReasonStatusUnavailable, "The printer answers, but gives no status.")
	}
	status, err := strconv.ParseInt(strings.TrimSpace(r.Status), 10, 33)
	if err != nil {
		return probe.BadReply()
	}
	// A failure with no bit at all, such as DeviceNotFound, never reached the mechanism.
	busy := slices.Contains([]string{"EX_DEVICE_BUSY", "Printing", "JobSpooling", "ERROR_WAIT_EJECT"}, r.Code)
	failed := r.Success == "false" || r.Success == "0"
	if status == 0 && failed && !busy {
		return probe.Fault(devices.Degraded, devices.ReasonStatusRefused, "The print service answers "+cmp.Or(probe.Text(r.Code), "with a failure")+".")
	}
	return p.warnings.Carry(statusReading(uint32(status)), busy && status == 0)
}

// The bits of a response's status. The drawer's and those in 0x0f000000 say nothing about health.
const (
	noResponse     = 0x1
	offline        = 0x8
	coverOpen      = 0x20
	feeding        = 0x40 | 0x200
	hardwareError  = 0x400 | 0x2000
	cutterError    = 0x800
	selfRecovering = 0x4000
	nearEnd        = 0x20000
	paperEnd       = 0x80000
	spoolerStopped = 0x80000000
)

func statusReading(status uint32) devices.Reading {
	if status&noResponse != 0 {
		return probe.Fault(devices.Offline, devices.ReasonUnreachable, "The print service gets no answer from the printer.")
	}
	var found probe.Findings
	found.AddIf(status&coverOpen != 0, devices.Offline, "cover_open")
	found.AddIf(status&paperEnd != 0, devices.Offline, "paper_out")
	found.AddIf(status&cutterError != 0, devices.Offline, "cutter_error")
	found.AddIf(status&hardwareError != 0, devices.Offline, "hardware_error")
	found.AddIf(status&selfRecovering != 0, devices.Degraded, "auto_recoverable_error")
	found.AddIf(status&offline != 0 && status&feeding == 0 && !found.Any(), devices.Offline, "printer_offline")
	found.AddIf(status&spoolerStopped != 0 && !found.Any(), devices.Degraded, "spooler_stopped")
	found.AddIf(status&nearEnd != 0, devices.Degraded, "paper_low")
	return found.Reading()
}
