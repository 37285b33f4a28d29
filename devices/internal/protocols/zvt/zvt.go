// Package zvt sends a payment terminal the ZVT status enquiry. The enquiry lets the terminal start scheduled
// work, so the driver is opt-in, and it never answers anything that could belong to a payment.
// dialogue.go is the exchange, status.go the meaning of its result, and halt.go the stop after a message meant for the till.
package zvt

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"strings"
	"sync"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/stream"
)

const optIn = "must be true; the enquiry can start the terminal's scheduled work and disturb its till, so consider ping:// first"

// Protocol is the zvt:// driver. A terminal that halts one of its drivers halts them all, later ones too.
func Protocol() devices.Protocol {
	return devices.Protocol{
		Scheme:   "zvt",
		Usage:    "zvt://HOST[:20007]",
		Summary:  "ZVT payment terminals: readiness, end of day, battery; opt-in, not shown safe beside a till",
		Kind:     devices.Terminal,
		Interval: time.Minute,
		Options: []devices.Option{
			{Name: "status_enquiry", Required: true, Help: optIn},
			{Name: "password", Default: "000000", Secret: true, Help: "the terminal's six-digit password"},
		},
		Open: new(halts).open,
	}
}

const defaultPort = 20007

// halts outlives the drivers, so that a reload does not poll a terminal again.
type halts struct {
	byAddress sync.Map // HOST:PORT to *halt
}

type terminal struct {
	stream   *stream.Driver
	password string
	asked    bool // the last probe reached the terminal
	halt     *halt
	warnings probe.Warnings
}

func (h *halts) open(target devices.Target) (devices.Driver, error) {
	if !strings.EqualFold(target.Options["status_enquiry"], "true") {
		return nil, errors.New("option status_enquiry " + optIn)
	}
	digits := target.Options["password"]
	if len(digits) != 6 || strings.Trim(digits, "0123456789") != "" {
		return nil, errors.New("option password must be six digits")
	}
	packed, _ := hex.DecodeString(digits)
	t := &terminal{password: string(packed)}
	var err error
	t.stream, err = stream.Open(target, defaultPort, t.ask)
	if err != nil {
		return nil, err
	}
	address, _ := probe.HostPort(strings.ToLower(cmp.Or(target.ConfiguredAddress, target.Address)), defaultPort) // stream.Open has checked it
	shared, _ := h.byAddress.LoadOrStore(address, newHalt(target.DataDir, address))
	t.halt = shared.(*halt)
	return t, nil
}

func (t *terminal) Probe(ctx context.Context) devices.Reading {
	t.asked = false
	if t.Halted() {
		return t.halt.reading()
	}
	return t.stream.Probe(ctx)
}

// Halted reports that the terminal must not be contacted again, at any address.
func (t *terminal) Halted() bool { return t.halt.isSet() }

// HeldPort implements devices.PortHolder.
func (t *terminal) HeldPort() bool { return t.asked && !t.Halted() }

// RetryAfter implements devices.Paced: quick retries are for a terminal that we did not reach.
func (t *terminal) RetryAfter() time.Duration {
	if t.HeldPort() {
		return time.Minute
	}
	return 0
}
