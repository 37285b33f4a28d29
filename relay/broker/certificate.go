package broker

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"siterelay/relay/pin"
)

// authority is the hub's own certificate authority. It lasts for good, since every site has pinned it.
type authority struct{ pair tls.Certificate }

// lasting gives a certificate that is valid at any time that a gateway's clock may show.
func lasting(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Unix(0, 0),
		NotAfter:              time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),
		BasicConstraintsValid: true,
	}
}

// newAuthority gives a certificate and its key, in PEM.
func newAuthority() (string, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", err
	}
	template := lasting("siterelay hub authority")
	template.IsCA = true
	template.MaxPathLenZero = true
	template.KeyUsage = x509.KeyUsageCertSign
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return "", err
	}
	keyText, err := keyPEM(key)
	return certificatesPEM(certificate) + keyText, err
}

func parseAuthority(text string) (*authority, error) {
	pair, err := tls.X509KeyPair([]byte(text), []byte(text))
	if err != nil {
		return nil, err
	}
	return &authority{pair}, pair.Leaf.CheckSignatureFrom(pair.Leaf)
}

func (a *authority) pin() pin.Fingerprint { return pin.Of(a.pair.Leaf.Raw) }

func (a *authority) certificatePEM() string { return certificatesPEM(a.pair.Leaf.Raw) }

// issue gives a server's certificate with a new key. The authority's own follows it, for a client that has only the pin.
func (a *authority) issue(hosts []string) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := lasting("siterelay hub")
	template.KeyUsage = x509.KeyUsageDigitalSignature
	// The nodes of a cluster also show it to each other.
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, a.pair.Leaf, key.Public(), a.pair.PrivateKey)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{certificate, a.pair.Leaf.Raw}, PrivateKey: key}, nil
}

func (b *Broker) renewCertificate(hosts []string) error {
	certificate, err := b.authority.issue(hosts)
	if err != nil {
		return err
	}
	b.certificate.Store(certificate)
	return nil
}

func certificatesPEM(certificates ...[]byte) string {
	var text []byte
	for _, certificate := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})...)
	}
	return string(text)
}

func keyPEM(key any) (string, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), err
}
