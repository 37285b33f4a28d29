package certificate

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"time"

	"siterelay/relay/lazy"
)

var dnsLabel = lazy.Regexp(`^[A-Za-z0-9-]{1,63}$`)

// selfSign gives a certificate and its key in PEM. It is valid at any date, so that it works on a gateway whose clock
// is not set yet, and never has to be replaced by one that breaks a client's pin.
func selfSign() ([]byte, error) {
	template := &x509.Certificate{
		NotBefore:   time.Unix(0, 0),
		NotAfter:    time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames:    []string{"localhost"},
	}
	template.Subject.CommonName = "siterelay"
	if host, _ := os.Hostname(); dnsLabel.MatchString(host) {
		template.DNSNames = append(template.DNSNames, host, host+".local")
	}
	addresses, _ := net.InterfaceAddrs() // a pin needs no names, so none is no failure
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			template.IPAddresses = append(template.IPAddresses, network.IP)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	signed, signErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), cmp.Or(signErr, keyErr)
}
