package client

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// ErrWrongCertificate means that the gateway's certificate is not the pinned one.
var ErrWrongCertificate = errors.New("the gateway's certificate does not match the fingerprint")

// What openssl, browsers and SDP put before the digits.
var fingerprintLabel = regexp.MustCompile(`^(sha-?256)?(fingerprint)?=?`)

// parseFingerprint reads a SHA-256 fingerprint in either case, with or without a label, colons and spaces.
func parseFingerprint(text string) ([sha256.Size]byte, error) {
	bare := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`:"'`, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
	sum, err := hex.DecodeString(fingerprintLabel.ReplaceAllString(bare, ""))
	if err != nil || len(sum) != sha256.Size {
		return [sha256.Size]byte{}, errors.New("fingerprint: want the certificate's SHA-256, 64 hex digits with or without colons")
	}
	return [sha256.Size]byte(sum), nil
}

// pinned trusts one certificate, whoever signed it and whatever its dates: gateways often have no clock.
func pinned(want [sha256.Size]byte) *tls.Config {
	return &tls.Config{
		InsecureSkipVerify: true, // VerifyConnection takes its place, also on a resumed session
		VerifyConnection: func(state tls.ConnectionState) error {
			if got := sha256.Sum256(state.PeerCertificates[0].Raw); got != want {
				return fmt.Errorf("%w: it has %s", ErrWrongCertificate, strings.ReplaceAll(fmt.Sprintf("% X", got), " ", ":"))
			}
			return nil
		},
	}
}
