// Package ipp reads an office printer's state and supplies with IPP's Get-Printer-Attributes.
package ipp

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/OpenPrinting/goipp"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/web"
)

// Protocol is the ipp:// driver.
func Protocol() devices.Protocol {
	return protocol("ipp", "Office printers and print queues: state, faults and supply levels")
}

// SecureProtocol is the ipps:// driver. It accepts any certificate unless one is pinned.
func SecureProtocol() devices.Protocol {
	p := protocol("ipps", "As ipp, inside TLS")
	p.Options = []devices.Option{web.FingerprintOption()}
	return p
}

func protocol(scheme, summary string) devices.Protocol {
	return devices.Protocol{
		Scheme:   scheme,
		Usage:    scheme + "://HOST[:631]/PATH",
		Summary:  summary,
		Kind:     devices.Printer,
		Interval: 30 * time.Second,
		Open:     func(target devices.Target) (devices.Driver, error) { return open(scheme == "ipps", target) },
	}
}

type driver struct {
	address string
	path    *url.URL
	trust   web.Trust
	secure  bool
	// version is the one that the printer last accepted.
	version goipp.Version
}

func open(secure bool, target devices.Target) (devices.Driver, error) {
	host, typedPath, _ := strings.Cut(target.Address, "/")
	address, err := probe.HostPort(host, 631)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(target.Address, "/") {
		typedPath = "ipp/print"
	}
	path, err := url.ParseRequestURI("/" + typedPath)
	if err != nil {
		return nil, errors.New("the path is not valid in a URL")
	}
	fingerprint, err := web.ParsePin(target.Options)
	if err != nil {
		return nil, err
	}
	return &driver{
		address: address,
		path:    path,
		trust:   web.Trust{Pin: fingerprint},
		secure:  secure,
		version: goipp.MakeVersion(2, 0),
	}, nil
}

func (d *driver) Probe(ctx context.Context) devices.Reading {
	message, failed := d.ask(ctx)
	if message != nil && goipp.Status(message.Code) == goipp.StatusErrorVersionNotSupported {
		// It also switches back to 2.0, since another printer may have taken the address.
		if d.version == goipp.MakeVersion(2, 0) {
			d.version = goipp.MakeVersion(1, 1)
		} else {
			d.version = goipp.MakeVersion(2, 0)
		}
		message, failed = d.ask(ctx)
	}
	if message == nil {
		return d.trust.Record(failed)
	}
	return d.trust.Record(toReading(message))
}

// ask gives the printer's reply, or nil and the reading for the failure.
func (d *driver) ask(ctx context.Context) (*goipp.Message, devices.Reading) {
	reply, failure := web.Fetch(ctx, d.request(d.secure))
	if failure == nil && reply.Status == http.StatusUpgradeRequired && !d.secure {
		reply, failure = web.Fetch(ctx, d.request(true))
	}
	if failure != nil {
		return nil, failure.Reading(ctx)
	}
	if reply.Status != http.StatusOK {
		return nil, reply.Unexpected()
	}
	message, err := decode(reply.Body)
	if err != nil {
		devices.Tracef(ctx, "not IPP: %v", err)
		probe.TraceBytes(ctx, "received", reply.Body)
		return nil, probe.BadReply()
	}
	devices.Tracef(ctx, "received IPP %s %s", message.Version, goipp.Status(message.Code))
	for _, attribute := range message.Printer {
		if slices.Contains(wantedAttributes(), attribute.Name) {
			devices.Tracef(ctx, "  %s = %.300s", attribute.Name, attribute.Values)
		}
	}
	return message, devices.Reading{}
}

func wantedAttributes() []string {
	return []string{
		"printer-state", "printer-state-reasons", "printer-state-message", "printer-is-accepting-jobs", "printer-make-and-model",
		"printer-firmware-string-version", "marker-names", "marker-types", "marker-levels", "marker-low-levels",
		"printer-supply", "printer-supply-description",
	}
}

// zone is the part of a link-local address that means something only on this machine.
var zone = regexp.MustCompile(`%.*]`)

func (d *driver) request(secure bool) web.Request {
	printer := url.URL{Scheme: "ipp", Host: d.address, Path: d.path.Path, RawPath: d.path.RawPath}
	endpoint := printer
	endpoint.Scheme = "http"
	printer.Host = zone.ReplaceAllString(printer.Host, "]")
	if secure {
		printer.Scheme, endpoint.Scheme = "ipps", "https"
	}
	message := newMessage(d.version, goipp.Code(goipp.OpGetPrinterAttributes), 1)
	message.Operation.Add(texts("printer-uri", goipp.TagURI, printer.String()))
	message.Operation.Add(texts("requested-attributes", goipp.TagKeyword, wantedAttributes()...))
	body, _ := message.EncodeBytes() // fails only for a value far longer than any URL
	return web.Request{URL: endpoint, Header: http.Header{"Content-Type": {goipp.ContentType}}, Body: body, TLS: d.trust.Config()}
}
