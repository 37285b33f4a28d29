// Package certificate gives a listener its TLS certificate: the admin's own, or one that the gateway signs itself.
package certificate

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"siterelay/relay/datafile"
)

// Options says where the certificate is.
type Options struct {
	// Dir is the data folder, which keeps the self-signed certificate when there are no files.
	Dir               string
	CertFile, KeyFile string
}

// SelfSignedName is the file in the data folder. It holds the key too, so that a power cut cannot leave half a pair.
const SelfSignedName = "self-signed.pem"

// Source follows a certificate's files.
type Source struct {
	options    Options
	selfSigned bool

	mu      sync.Mutex
	current *tls.Certificate
	// good is the text of the current certificate's file.
	good []byte
	// tried is what the files last held, and trouble why that cannot be used, if so.
	tried   string
	trouble error
}

// Open loads the certificate. With no files named it signs one, if there is none or a damaged one, which it sets aside.
// One that it cannot store serves from memory, and that is Trouble.
func Open(options Options) (*Source, error) {
	s := &Source{options: options, selfSigned: options.CertFile == ""}
	if s.selfSigned {
		path := filepath.Join(options.Dir, SelfSignedName)
		s.options.CertFile, s.options.KeyFile = path, path
	}
	s.refresh()
	if s.trouble == nil || !s.selfSigned {
		return s, s.trouble
	}
	text, err := selfSign()
	if err == nil {
		err = s.use(text, text)
	}
	if err != nil {
		return nil, fmt.Errorf("make a TLS certificate: %w", err)
	}
	if _, err := datafile.SetAside(s.options.CertFile); err == nil || errors.Is(err, fs.ErrNotExist) {
		s.trouble = s.store()
	}
	return s, nil
}

func (s *Source) refresh() {
	// The contents are compared, since a chown, or a copy that keeps the date, hardly shows in a stat.
	cert, certErr := os.ReadFile(s.options.CertFile)
	key, keyErr := os.ReadFile(s.options.KeyFile)
	tried := string(cert) + string(key)
	if tried == s.tried && s.current != nil && (tried != "" || s.trouble != nil) {
		return
	}
	s.tried, s.trouble = tried, nil
	err := cmp.Or(certErr, keyErr)
	if err == nil {
		err = s.use(cert, key)
	}
	if err != nil {
		s.trouble = fmt.Errorf("load the TLS certificate %s: %w", s.options.CertFile, err)
	}
}

func (s *Source) use(cert, key []byte) error {
	pair, err := tls.X509KeyPair(cert, key)
	if err == nil {
		s.current, s.good = &pair, cert
	}
	return err
}

func (s *Source) store() error {
	if err := os.MkdirAll(s.options.Dir, 0o700); err != nil {
		return err
	}
	return datafile.Write(s.options.CertFile, s.good)
}

// Current gives the certificate as its files now are. While they are half renewed or broken, it gives the last good one.
func (s *Source) Current() *tls.Certificate {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return s.current
}

// Trouble is why the files do not hold the Current certificate, if so.
func (s *Source) Trouble() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return s.trouble
}

// Repair writes a self-signed certificate back to a file that has lost it.
func (s *Source) Repair() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refresh(); s.trouble == nil || !s.selfSigned {
		return nil
	}
	return s.store()
}

// Config is for a listener.
func (s *Source) Config() *tls.Config {
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.Current(), nil }}
}

// Fingerprint is the certificate's SHA-256, as browsers and openssl show it.
func (s *Source) Fingerprint() string {
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(s.Current().Certificate[0])), " ", ":")
}

var dnsLabel = regexp.MustCompile(`^[A-Za-z0-9-]{1,63}$`)

// selfSign gives dates that hold on a gateway whose clock is not set yet, and that never break a pin.
func selfSign() ([]byte, error) {
	template := &x509.Certificate{
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames: []string{"localhost"},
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
