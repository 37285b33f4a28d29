// Package adyen asks an Adyen terminal on the shop's network for a Diagnosis, encrypted and inside TLS.
// The key that it holds could also start a payment. This package builds no other request.
package adyen

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/web"
	"siterelay/relay/lazy"
)

var poiIDPattern = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9_-]{1,30}-[A-Za-z0-9]{1,32}$`)

// Protocol is the adyen:// driver.
func Protocol() devices.Protocol {
	return devices.Protocol{
		Scheme:   "adyen",
		Usage:    "adyen://HOST[:8443]",
		Summary:  "Adyen terminals: state, printer, battery and unsent payments",
		Kind:     devices.Terminal,
		Interval: time.Minute,
		Open:     open,
		Options: []devices.Option{
			{Name: "poi_id", Help: "the terminal's MODEL-SERIAL, such as V400m-123456789", Required: true},
			{Name: "key_identifier", Help: "the local encryption key's identifier", Required: true},
			{Name: "key_version", Help: "the key's version", Default: "1"},
			{Name: "passphrase", Help: "the key's passphrase, which can also take payments", Required: true, Secret: true},
			{Name: "ca", Help: "Adyen's terminal root certificate in PEM, usually given as ca_file"},
			web.FingerprintOption(),
			{Name: "sale_id", Help: "the gateway's name in requests; never a till's", Default: "siterelay"},
		},
	}
}

type driver struct {
	endpoint      url.URL
	tls           *tls.Config
	key           key
	poiID, saleID string
	warnings      probe.Warnings
	// testHost is set while payments wait to be sent. Adyen advises testing the link to its host only then.
	testHost bool
}

func open(target devices.Target) (devices.Driver, error) {
	options := target.Options
	address, err := probe.HostPort(target.Address, 8443)
	if err != nil {
		return nil, err
	}
	if !poiIDPattern.MatchString(options["poi_id"]) {
		return nil, errors.New("option poi_id must be MODEL-SERIAL, such as V400m-123456789")
	}
	version, err := strconv.ParseUint(cmp.Or(options["key_version"], "1"), 10, 31)
	if err != nil {
		return nil, errors.New("option key_version must be a whole number")
	}
	tlsConfig, err := newTLSConfig(options)
	if err != nil {
		return nil, err
	}
	key, err := deriveKey(options["key_identifier"], int(version), options["passphrase"])
	if err != nil {
		return nil, err
	}
	return &driver{
		endpoint: url.URL{Scheme: "https", Host: address, Path: "/nexo/"},
		tls:      tlsConfig,
		key:      key,
		poiID:    options["poi_id"],
		saleID:   cmp.Or(options["sale_id"], "siterelay"),
	}, nil
}

// RetryAfter keeps quick retries away from a terminal that may be in a sale.
func (*driver) RetryAfter() time.Duration { return 10 * time.Second }

func (d *driver) Probe(ctx context.Context) devices.Reading {
	answer, failed := d.ask(ctx, d.testHost)
	d.testHost = false
	if answer == nil {
		return failed
	}
	devices.Tracef(ctx, "received Result=%.20q ErrorCondition=%.30q GlobalStatus=%.20q PrinterStatus=%.20q",
		answer.Response.Result, answer.Response.ErrorCondition, answer.POIStatus.GlobalStatus, answer.POIStatus.PrinterStatus)
	reading := d.warnings.Carry(answer.reading(), answer.saysOnlyBusy())
	d.testHost = slices.Contains(reading.Reasons, paymentsPending)
	model, serial := splitPOIID(d.poiID)
	reading.Info = map[string]string{"model": model, "serial": serial}
	return reading
}

// ask gives the terminal's diagnosis, or nil and the reading for the failure.
func (d *driver) ask(ctx context.Context, testHost bool) (*diagnosis, devices.Reading) {
	// A terminal refuses a ServiceID that it has seen in the last 48 hours.
	head := header{
		ProtocolVersion: "3.0",
		MessageClass:    "Service",
		MessageCategory: "Diagnosis",
		MessageType:     "Request",
		ServiceID:       rand.Text()[:10],
		SaleID:          d.saleID,
		POIID:           d.poiID,
	}
	plaintext, _ := json.Marshal(envelope{Request: &message{Header: head, Query: &query{testHost}}}) // plain structs always encode
	body, _ := json.Marshal(envelope{Request: d.key.seal(head, plaintext, newNonce())})
	reply, failure := web.Fetch(ctx, web.Request{URL: d.endpoint, Header: http.Header{"Content-Type": {"application/json"}}, Body: body, TLS: d.tls})
	if failure != nil {
		return nil, failure.Reading(ctx)
	}
	return d.key.readReply(reply, head.ServiceID)
}
