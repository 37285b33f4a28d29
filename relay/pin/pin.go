// Package pin names a TLS certificate by its fingerprint, so that a client can trust that one and no other.
package pin

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"siterelay/relay/lazy"
)

// Fingerprint is the SHA-256 of a certificate.
type Fingerprint [sha256.Size]byte

// Of gives the fingerprint of a certificate in DER.
func Of(certificate []byte) Fingerprint { return sha256.Sum256(certificate) }

// OfPeer gives the fingerprint of the certificate that a server showed.
func OfPeer(state tls.ConnectionState) Fingerprint { return Of(state.PeerCertificates[0].Raw) }

// What openssl, browsers and SDP put before the digits.
var label = lazy.Regexp(`^(sha-?256)?(fingerprint)?=?`)

// Parse reads 64 hex digits in either case, with or without a label, quotes, colons and spaces.
func Parse(text string) (fingerprint Fingerprint, ok bool) {
	bare := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`:"'`, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
	sum, err := hex.DecodeString(label.ReplaceAllString(bare, ""))
	if err != nil || len(sum) != sha256.Size {
		return Fingerprint{}, false
	}
	return Fingerprint(sum), true
}

// String is the form that browsers and openssl show: "AB:CD:…".
func (f Fingerprint) String() string { return strings.ReplaceAll(fmt.Sprintf("% X", f[:]), " ", ":") }

// Hex is the form without colons, in lower case.
func (f Fingerprint) Hex() string { return hex.EncodeToString(f[:]) }

// ErrOther means that a server's certificate was not signed by the pinned authority.
var ErrOther = errors.New("the server shows another certificate than the pinned one")

// TrustAsAuthority gives a client's TLS config that takes only a server whose certificate this one has signed.
// The server must send both. No name or date is checked: a private authority signs for nobody else, and gateways have bad clocks.
func (f Fingerprint) TrustAsAuthority() *tls.Config {
	verify := func(state tls.ConnectionState) error {
		chain := state.PeerCertificates
		for _, signer := range chain {
			if Of(signer.Raw) == f && chain[0].CheckSignatureFrom(signer) == nil {
				return nil
			}
		}
		return ErrOther
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: true, VerifyConnection: verify} //nolint:gosec // verify takes its place.
}
