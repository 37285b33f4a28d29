package web

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"siterelay/devices"
)

// Untrusted is the refusal of a device's certificate, worded for a reading's detail.
type Untrusted string

func (u Untrusted) Error() string { return string(u) }

// FingerprintOption pins a device's certificate.
func FingerprintOption() devices.Option {
	return devices.Option{Name: "fingerprint", Help: "SHA-256 of the only certificate to accept, in hex"}
}

// Fingerprint names a certificate, given in DER.
func Fingerprint(certificate []byte) string {
	sum := sha256.Sum256(certificate)
	return hex.EncodeToString(sum[:])
}

// ParseFingerprint takes hex as browsers and openssl print it. No fingerprint gives "".
func ParseFingerprint(typed string) (string, error) {
	plain := strings.NewReplacer("sha256", "", "fingerprint=", "", ":", "", " ", "").Replace(strings.ToLower(strings.TrimSpace(typed)))
	if sum, err := hex.DecodeString(plain); typed != "" && (err != nil || len(sum) != sha256.Size) {
		return "", errors.New("option fingerprint must be a SHA-256: 64 hex digits")
	}
	return plain, nil
}

// CheckPin accepts only the certificate with this fingerprint.
func CheckPin(state tls.ConnectionState, fingerprint string) error {
	if shown := Fingerprint(state.PeerCertificates[0].Raw); shown != fingerprint {
		return Untrusted("The certificate is not the pinned one. Its fingerprint is " + shown + ".")
	}
	return nil
}

// Trust is for queries that hold no secret. Printers and scanners sign their own certificates and are seldom updated,
// so it admits old TLS, and any certificate unless one is pinned. It names that in each reading, so that a change shows.
type Trust struct {
	// Pin is a fingerprint, or empty.
	Pin string

	// accepted is set during a handshake, on another goroutine.
	accepted atomic.Pointer[string]
	info     map[string]string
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
	if t.Pin != "" {
		return CheckPin(state, t.Pin)
	}
	t.accepted.Store(new(Fingerprint(state.PeerCertificates[0].Raw)))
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
