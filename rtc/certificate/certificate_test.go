package certificate

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func open(t *testing.T, options Options) *Source {
	t.Helper()
	source, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func signInto(file string) error {
	text, err := selfSign()
	return errors.Join(err, os.WriteFile(file, text, 0o600))
}

func TestSelfSignedCertificateIsKeptAndIsEachGatewaysOwn(t *testing.T) {
	dir := t.TempDir()
	first := open(t, Options{Dir: dir}).Fingerprint()
	if open(t, Options{Dir: dir}).Fingerprint() != first || open(t, Options{Dir: t.TempDir()}).Fingerprint() == first {
		t.Fatal("the fingerprint must survive a restart, and differ between gateways")
	}
	if info, err := os.Stat(filepath.Join(dir, "self-signed.pem")); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the key's file: %v, %v", info, err)
	}
}

func TestRenewedFilesAreTakenUpAndBrokenOnesAreNot(t *testing.T) {
	file := filepath.Join(t.TempDir(), "own.pem")
	options := Options{CertFile: file, KeyFile: file}
	if _, err := Open(options); err == nil {
		t.Fatal("a missing file was accepted")
	}
	if err := signInto(file); err != nil {
		t.Fatal(err)
	}
	source := open(t, options)
	old := source.Fingerprint()
	if err := os.WriteFile(file, []byte("half written"), 0o600); err != nil || source.Fingerprint() != old {
		t.Fatalf("a broken file replaced the certificate (%v)", err)
	}
	if err := signInto(file); err != nil || source.Fingerprint() == old {
		t.Fatalf("the renewed file was not taken up (%v)", err)
	}
}

func TestFilesThatLookUnchangedAreStillReadAgain(t *testing.T) {
	file := filepath.Join(t.TempDir(), "own.pem")
	renew := func() {
		if err := errors.Join(signInto(file), os.Truncate(file, 1<<16), os.Chtimes(file, time.Time{}, time.Unix(1, 0))); err != nil {
			t.Fatal(err)
		}
	}
	renew()
	source := open(t, Options{CertFile: file, KeyFile: file})
	old := source.Fingerprint()
	renew()
	if source.Fingerprint() == old {
		t.Fatal("a new certificate of the same size, date and mode was not taken up")
	}
}
