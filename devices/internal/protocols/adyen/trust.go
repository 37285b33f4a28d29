package adyen

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"
	"time"

	"siterelay/devices/internal/probe"
	"siterelay/devices/internal/web"
	"siterelay/devices/network"
	"siterelay/relay/lazy"
	"siterelay/relay/pin"
)

var terminalName = lazy.Regexp(`^([A-Za-z0-9_-]+)\.(?:test|live)\.terminal\.adyen\.com$`)

// legacyName is on old terminals' certificates, which do not say which terminal they are.
const legacyName = "legacy-terminal-certificate"

// newTLSConfig makes its own checks: the gateway dials an IP address, and Go does not look at a common name.
func newTLSConfig(options map[string]string) (*tls.Config, error) {
	fingerprint, err := web.ParsePin(options)
	if err != nil {
		return nil, err
	}
	ca := options["ca"]
	if (ca == "") == (fingerprint == nil) {
		return nil, errors.New("give one of the options ca_file (Adyen's root certificate) and fingerprint (the terminal's own)")
	}
	config := &tls.Config{InsecureSkipVerify: true} // VerifyConnection takes its place
	if fingerprint != nil {
		config.VerifyConnection = func(state tls.ConnectionState) error { return web.CheckPin(state, *fingerprint) }
		return config, nil
	}
	roots := x509.NewCertPool()
	parsed := roots.AppendCertsFromPEM([]byte(strings.TrimPrefix(ca, "\ufeff")))
	if !parsed {
		return nil, errors.New("option ca holds no certificate in PEM; to name a file, use ca_file")
	}
	config.VerifyConnection = func(state tls.ConnectionState) error {
		return checkChain(state.PeerCertificates, roots, options["poi_id"])
	}
	return config, nil
}

func checkChain(chain []*x509.Certificate, roots *x509.CertPool, poiID string) error {
	intermediates := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates})
	var invalid x509.CertificateInvalidError
	if errors.As(err, &invalid) && invalid.Reason == x509.Expired {
		if time.Now().Before(invalid.Cert.NotBefore) {
			return &network.OwnError{Cause: "this machine's clock is before the start of the terminal's certificate", Err: err}
		}
		return web.UntrustedError("The certificate has expired, or the gateway's clock is wrong.")
	}
	if err != nil {
		return web.UntrustedError("The certificate does not come from the root in option ca. Its fingerprint is " + pin.Of(chain[0].Raw).Hex() + ".")
	}
	name := terminalName.FindStringSubmatch(chain[0].Subject.CommonName)
	if name == nil {
		return web.UntrustedError("The certificate is not a terminal's.")
	}
	// Only the serial is compared, since model names vary in spelling.
	_, shown := splitPOIID(name[1])
	if _, wanted := splitPOIID(poiID); name[1] != legacyName && !strings.EqualFold(shown, wanted) {
		return web.UntrustedError("The certificate belongs to another terminal, " + probe.Text(name[1]) + ".")
	}
	return nil
}

func splitPOIID(id string) (model, serial string) {
	dash := strings.LastIndex(id, "-")
	return id[:max(dash, 0)], id[dash+1:]
}
