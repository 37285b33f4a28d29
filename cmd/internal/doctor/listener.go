package doctor

import (
	"crypto/x509"
	"net/netip"
	"time"

	"siterelay/relay/duration"
	"siterelay/rtc/certificate"
)

// renewalWarning is how long before it expires a certificate is a warning.
const renewalWarning = 21 * duration.Day

// checkListener checks that others can reach the dashboard, and safely.
func (c *checker) checkListener(bound netip.Addr) {
	switch {
	case c.Config == nil: // The config check has said why.
	case bound.IsLoopback() && c.Config.PublicURL == "":
		c.add("listener", Warning, `Set listen = ":7480" in the config, and restart.`, "only this machine can open the dashboard")
	case bound.IsLoopback(): // A proxy serves public_url.
	case c.Config.TLS.PlainHTTP:
		c.add("listener", Warning, "Unless a proxy in front adds TLS, take out tls.plain_http.", "tokens cross the network unencrypted")
	case c.Config.TLS.CertFile != "":
		c.checkCertificate()
	}
}

func (c *checker) checkCertificate() {
	const renew = "Renew tls.cert_file and tls.key_file. The gateway takes new files without a restart."
	source, err := certificate.Open(certificate.Options{CertFile: c.Config.TLS.CertFile, KeyFile: c.Config.TLS.KeyFile})
	var leaf *x509.Certificate
	if err == nil {
		leaf, err = x509.ParseCertificate(source.Current().Certificate[0])
	}
	switch {
	case err != nil:
		c.add("certificate", Failure, "tls.cert_file and tls.key_file must be a matching pair of PEM files.", "%v", err)
	case time.Now().After(leaf.NotAfter):
		c.add("certificate", Failure, renew, "it expired on %s", leaf.NotAfter.Format(time.DateOnly))
	case time.Until(leaf.NotAfter) < renewalWarning:
		c.add("certificate", Warning, renew, "it expires on %s", leaf.NotAfter.Format(time.DateOnly))
	default:
		c.pass("certificate", "it is valid until %s", leaf.NotAfter.Format(time.DateOnly))
	}
}
