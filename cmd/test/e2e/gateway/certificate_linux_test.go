package gateway_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"siterelay/cmd/test/ports"
	"siterelay/cmd/test/rig"
)

func TestADamagedCertificateIsKeptByAReloadOrReplacedAtAStart(t *testing.T) {
	t.Parallel()
	b := newBare(t, t.TempDir())
	b.listen = rig.LAN + ":" + ports.For(t)
	file := filepath.Join(b.dir, "self-signed.pem")
	b.serve(1024)
	good, err := os.ReadFile(file)
	must(t, err)
	must(t, os.Truncate(file, 100))
	rig.Await(t, "the notice", func() error {
		return rig.Unless(strings.Contains(b.run("status"), "self-signed.pem does not hold"), "")
	})
	b.run("reload")
	if now, _ := os.ReadFile(file); string(now) != string(good) {
		t.Errorf("the reload left %q", now)
	}
	b.kill()
	must(t, os.Truncate(file, 0))
	b.serve(1024)
	if status := b.run("status"); !strings.Contains(status, "move self-signed.pem.corrupt-") || strings.Contains(status, "does not hold") {
		t.Errorf("after the start: %s", status)
	}
}
