package ipp

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/OpenPrinting/goipp"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/web"
	"siterelay/relay/lazy"
)

// answer is a printer's reply, or else the reading for the failure.
type answer struct {
	message *goipp.Message
	failure devices.Reading
	// wrongVersion is set by each of the ways in which printers refuse a version of IPP.
	wrongVersion bool
}

// askInAnyVersion starts with the version that last worked. It also goes back up to 2.0, since another printer may have taken
// the address.
func (d *driver) askInAnyVersion(ctx context.Context) answer {
	first := d.ask(ctx, d.path, d.version)
	if !first.wrongVersion {
		return first
	}
	for _, version := range []goipp.Version{goipp.MakeVersion(2, 0), goipp.MakeVersion(1, 1), goipp.MakeVersion(1, 0)} {
		if version == d.version {
			continue
		}
		if next := d.ask(ctx, d.path, version); !next.wrongVersion {
			d.version = version
			return next
		}
	}
	return first
}

func (d *driver) ask(ctx context.Context, path *url.URL, version goipp.Version) answer {
	request := d.request(path, version, d.secure)
	reply, failure := web.Fetch(ctx, request)
	if failure == nil && reply.Status == http.StatusUpgradeRequired && !d.secure {
		reply, failure = web.Fetch(ctx, d.request(path, version, true))
	}
	if failure != nil {
		return answer{failure: failure.Reading(ctx)}
	}
	if to := reply.Redirect(request.URL); to != nil && web.IsUpgrade(request.URL, *to) {
		detail := "It redirects to HTTPS. Start its URL with ipps://" + probe.Text(to.Host) + "."
		return answer{failure: probe.Fault(devices.Unknown, devices.ReasonBadReply, detail)}
	}
	if reply.Status != http.StatusOK {
		return answer{failure: httpFailure(reply), wrongVersion: reply.Status == http.StatusBadRequest}
	}
	message, err := decode(reply.Body)
	if err != nil {
		devices.Tracef(ctx, "not IPP: %v", err)
		probe.TraceBytes(ctx, "received", reply.Body)
		return answer{failure: probe.BadReply()}
	}
	trace(ctx, message)
	status := goipp.Status(message.Code)
	return answer{message: message, wrongVersion: status == goipp.StatusErrorVersionNotSupported || status == goipp.StatusErrorBadRequest}
}

// httpFailure says which setting of a CUPS server is behind its refusal.
func httpFailure(reply web.Reply) devices.Reading {
	reading := reply.Unexpected()
	advice := map[int]string{
		http.StatusBadRequest:   "Use its IP address, or add this name as a ServerAlias.",
		http.StatusUnauthorized: "Allow Get-Printer-Attributes without a sign-in.",
		http.StatusForbidden:    "Allow this machine in its cupsd.conf.",
	}[reply.Status]
	if advice != "" && strings.HasPrefix(reply.Header.Get("Server"), "CUPS") {
		reading.Detail = fmt.Sprintf("The print server refuses (HTTP %d). %s", reply.Status, advice)
	}
	return reading
}

// trace leaves out the printer's message, which may name a job or a user.
func trace(ctx context.Context, message *goipp.Message) {
	devices.Tracef(ctx, "received IPP %s %s", message.Version, goipp.Status(message.Code))
	for _, attribute := range message.Printer {
		if attribute.Name != "printer-state-message" && slices.Contains(wantedAttributes(), attribute.Name) {
			devices.Tracef(ctx, "  %s = %.300s", attribute.Name, attribute.Values)
		}
	}
}

func wantedAttributes() []string {
	return []string{
		"printer-state", "printer-state-reasons", "printer-state-message", "printer-is-accepting-jobs", "printer-make-and-model",
		"printer-firmware-string-version", "marker-names", "marker-types", "marker-levels", "marker-low-levels",
		"printer-supply", "printer-supply-description", "marker-colors",
		"cups-version", "member-names", "queued-job-count", "printer-up-time", "printer-state-change-time",
	}
}

// zone is the part of a link-local address that means something only on this machine.
var zone = lazy.Regexp(`%.*]`)

func (d *driver) request(path *url.URL, version goipp.Version, secure bool) web.Request {
	printer := url.URL{Scheme: "ipp", Host: d.address, Path: path.Path, RawPath: path.RawPath}
	endpoint := printer
	endpoint.Scheme = "http"
	printer.Host = zone.ReplaceAllString(printer.Host, "]")
	if secure {
		printer.Scheme, endpoint.Scheme = "ipps", "https"
	}
	message := newMessage(version, goipp.Code(goipp.OpGetPrinterAttributes), 1)
	message.Operation.Add(texts("printer-uri", goipp.TagURI, printer.String()))
	message.Operation.Add(texts("requested-attributes", goipp.TagKeyword, wantedAttributes()...))
	body, _ := message.EncodeBytes() // fails only for a value far longer than any URL
	return web.Request{URL: endpoint, Header: http.Header{"Content-Type": {goipp.ContentType}}, Body: body, TLS: d.trust.Config()}
}
