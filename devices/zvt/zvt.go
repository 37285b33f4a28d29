// Package zvt sends a payment terminal the ZVT status enquiry. The enquiry lets the terminal start scheduled
// work, so the driver is opt-in, and it never answers anything that could belong to a payment.
package zvt

import (
	"context"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"siterelay/devices"
	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/stream"
)

const optIn = "must be true; the enquiry can start the terminal's scheduled work and disturb its till, so consider ping:// first"

// Protocol is the row for zvt://HOST[:20007].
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
		Open: open,
	}
}

type terminal struct {
	stream   *stream.Driver
	password string
	asked    bool // the last probe reached the terminal
	halted   bool
}

func open(target devices.Target) (devices.Driver, error) {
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
	t.stream, err = stream.Open(target, 20007, t.ask)
	return t, err
}

func (t *terminal) Probe(ctx context.Context) devices.Reading {
	t.asked = false
	if t.halted {
		return halted()
	}
	return t.stream.Probe(ctx)
}

// RetryAfter implements devices.Paced: quick retries are for a terminal that we did not reach.
func (t *terminal) RetryAfter() time.Duration {
	if t.asked && !t.halted {
		return time.Minute
	}
	return 0
}

func halted() devices.Reading {
	return probe.One(devices.Unknown, devices.ReasonBadReply,
		"The terminal sent a message meant for its till. It was not answered, and polling has stopped until siterelay restarts. Check the last payment.")
}
