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
	"log/slog"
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
	Log               *slog.Logger
}

// Source follows a certificate's files.
type Source struct {
	options Options

	mu      sync.Mutex
	current *tls.Certificate
	// tried is what the files last held, good or not.
	tried string
}

// Open loads the certificate, and first makes a self-signed one if there is none.
func Open(options Options) (*Source, error) {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if options.CertFile == "" {
		// One file holds both, so that a power cut cannot leave half a pair.
		path := filepath.Join(options.Dir, "self-signed.pem")
		options.CertFile, options.KeyFile = path, path
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			if err := selfSign(path); err != nil {
				return nil, fmt.Errorf("make a TLS certificate: %w", err)
			}
		}
	}
	s := &Source{options: options}
	return s, s.refresh()
}

func (s *Source) refresh() error {
	// The contents are compared, since a chown, or a copy that keeps the date, hardly shows in a stat.
	cert, certErr := os.ReadFile(s.options.CertFile)
	key, keyErr := os.ReadFile(s.options.KeyFile)
	tried := string(cert) + string(key)
	if tried == s.tried && s.current != nil {
		return nil
	}
	s.tried = tried
	pair, err := tls.X509KeyPair(cert, key)
	if err := cmp.Or(certErr, keyErr, err); err != nil {
		return fmt.Errorf("load the TLS certificate %s: %w", s.options.CertFile, err)
	}
	s.current = &pair
	return nil
}

// Current gives the certificate as its files now are. While they are half renewed or broken, it gives the last good one.
func (s *Source) Current() *tls.Certificate {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refresh(); err != nil {
		s.options.Log.Warn("keeping the old TLS certificate", "error", err)
	}
	return s.current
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
func selfSign(path string) error {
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
		return err
	}
	signed, signErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	if err := cmp.Or(signErr, keyErr, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return datafile.Write(path, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...))
}
