package client

import (
	"crypto/tls"
	"errors"
	"fmt"

	"siterelay/relay/pin"
)

// ErrWrongCertificate means that the gateway's certificate is not the pinned one.
var ErrWrongCertificate = errors.New("the gateway's certificate does not match the fingerprint")

// pinned trusts one certificate, whoever signed it and whatever its dates: gateways often have no clock.
func pinned(fingerprint string) (*tls.Config, error) {
	want, ok := pin.Parse(fingerprint)
	if !ok {
		return nil, errors.New("fingerprint: want the certificate's SHA-256, 64 hex digits with or without colons")
	}
	return &tls.Config{
		InsecureSkipVerify: true, // VerifyConnection takes its place, also on a resumed session
		VerifyConnection: func(state tls.ConnectionState) error {
			if got := pin.OfPeer(state); got != want {
				return fmt.Errorf("%w: it has %s", ErrWrongCertificate, got)
			}
			return nil
		},
	}, nil
}
