package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/skip2/go-qrcode"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/period"
	"siterelay/relay/tokens"
	"siterelay/rtc"
)

// signInLink is what invite and init print.
type signInLink struct {
	Name        string      `json:"name"`
	Role        tokens.Role `json:"role"`
	URL         string      `json:"url"`
	Expires     int64       `json:"expires"`
	Fingerprint string      `json:"fingerprint,omitempty"`
	// AnotherDevice means that the name is already someone's.
	AnotherDevice bool `json:"another_device"`
}

// invite stores an invitation, and gives its link at the gateway's address.
func (c *cli) invite(address app.Info, invitation tokens.Invitation) (signInLink, error) {
	store, err := c.openTokens()
	if err != nil {
		return signInLink{}, err
	}
	// Whoever runs a command may invite a name that is in use. Invite leaves this true only if it is.
	invitation.AnotherDevice = true
	code, err := store.Invite(tokens.Local(), &invitation)
	if err != nil {
		return signInLink{}, err
	}
	return signInLink{
		Name:          invitation.Token.Name,
		Role:          invitation.Token.Role,
		URL:           rtc.InvitationLink(address.URL, code),
		Expires:       invitation.Expires.UnixMilli(),
		Fingerprint:   address.Fingerprint,
		AnotherDevice: invitation.AnotherDevice,
	}, nil
}

func (l signInLink) print(w io.Writer) error {
	if err := printQRCode(w, l.URL); err != nil {
		return err
	}
	fmt.Fprintf(w, "\nScan the code or open this link to sign in as %s (%s). It works once, until %s.\n\n  %s\n\n",
		l.Name, l.Role, time.UnixMilli(l.Expires).Format(period.MinuteLayout), l.URL)
	if l.AnotherDevice {
		fmt.Fprintf(w, "There is already someone named %s. This link is for another device of theirs, and whoever opens it acts as them.\n\n", l.Name)
	}
	if l.Fingerprint != "" {
		fmt.Fprintf(w, "If the browser warns about the certificate, go on only if its SHA-256 fingerprint is:\n\n  %s\n\n", l.Fingerprint)
	}
	return nil
}

func printQRCode(w io.Writer, text string) error {
	code, err := qrcode.New(text, qrcode.Low)
	if err != nil {
		return err
	}
	format := "%s\n"
	if isTerminal(w) {
		format = "\x1b[97;40m%s\x1b[0m\n" // White on black, since a camera needs the same colours on any theme.
	}
	for line := range strings.Lines(code.ToSmallString(false)) {
		fmt.Fprintf(w, format, strings.TrimSuffix(line, "\n"))
	}
	return nil
}
