package peer

import (
	"crypto/x509"
	"encoding/pem"
	"testing"
)

// Firefox refuses a certificate that has the issuer and serial number of another that it has seen.
func TestNoTwoPortsShareAnIssuerOrASerialNumber(t *testing.T) {
	parsed := func() *x509.Certificate {
		text, err := openPort(t).certificate.PEM()
		must(t, err)
		block, _ := pem.Decode([]byte(text))
		certificate, err := x509.ParseCertificate(block.Bytes)
		must(t, err)
		return certificate
	}
	if a, b := parsed(), parsed(); a.SerialNumber.Cmp(b.SerialNumber) == 0 || a.Issuer.String() == b.Issuer.String() {
		t.Errorf("%s has serial %s, and %s has %s", a.Issuer, a.SerialNumber, b.Issuer, b.SerialNumber)
	}
}
