package web

import (
	"crypto/tls"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"siterelay/devices"
	"siterelay/relay/pin"
)

// UntrustedError is the refusal of a device's certificate, worded for a reading's detail.
type UntrustedError string

func (u UntrustedError) Error() string { return string(u) }

// FingerprintOption pins a device's certificate.
func FingerprintOption() devices.Option {
	return devices.Option{Name: "fingerprint", Help: "SHA-256 of the only certificate to accept, in hex"}
}

// ParsePin reads the option fingerprint. It gives nil if that is not set.
func ParsePin(options map[string]string) (*pin.Fingerprint, error) {
	if options["fingerprint"] == "" {
		return nil, nil
	}
	fingerprint, ok := pin.Parse(options["fingerprint"])
	if !ok {
		return nil, errors.New("option fingerprint must be a SHA-256: 64 hex digits")
	}
	return &fingerprint, nil
}

// CheckPin accepts only the certificate with this fingerprint.
func CheckPin(state tls.ConnectionState, want pin.Fingerprint) error {
	if shown := pin.OfPeer(state); shown != want {
		return UntrustedError("The certificate is not the pinned one. Its fingerprint is " + shown.Hex() + ".")
	}
	return nil
}

// Trust is for queries that hold no secret. Printers and scanners sign their own certificates and are seldom updated,
// so it admits old TLS, and any certificate unless one is pinned. It names the certificate in each reading, so that a change shows.
type Trust struct {
	// Pin is the only certificate to accept. Nil accepts any.
	Pin *pin.Fingerprint

	// accepted is the fingerprint of an unverified certificate. It is set during a handshake, on another goroutine.
	accepted atomic.Pointer[string]
	// info is the last Info that a reading had.
	info map[string]string
}

// Config is for the requests of one device.
func (t *Trust) Config() *tls.Config {
	config := &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS10, VerifyConnection: t.verify}
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		config.CipherSuites = append(config.CipherSuites, suite.ID)
	}
	return config
}

func (t *Trust) verify(state tls.ConnectionState) error {
	if t.Pin != nil {
		return CheckPin(state, *t.Pin)
	}
	t.accepted.Store(new(pin.OfPeer(state).Hex()))
	return nil
}

// Record ends each probe. It adds the certificate that was accepted unverified, if any, to the reading's info.
func (t *Trust) Record(reading devices.Reading) devices.Reading {
	if reading.Info != nil {
		t.info = reading.Info
	}
	if fingerprint := t.accepted.Swap(nil); fingerprint != nil {
		// Info replaces what is known, so a reading without any repeats the last.
		reading.Info = map[string]string{"certificate": *fingerprint}
		maps.Copy(reading.Info, t.info)
	}
	return reading
}
