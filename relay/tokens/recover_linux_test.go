package tokens

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
)

func TestAStartLeavesAFileThatItMayNotRead(t *testing.T) {
	dir := t.TempDir()
	secret := must(Open(dir).Create(Token{Name: "wall", Scope: Scope{Role: Viewer}}))
	path := filepath.Join(dir, FileName)
	must(0, errors.Join(os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o777), os.Chmod(path, 0)))

	// Root reads any file, so this thread becomes nobody for a while. For other users that changes nothing.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	must(0, syscall.Setfsuid(65534))
	gateway := Open(dir)
	aside, _, startErr := gateway.Recover()
	_, _, findErr := gateway.Find(Hash(secret))
	must(0, syscall.Setfsuid(os.Geteuid()))

	if aside != "" || startErr != nil || !errors.Is(findErr, fs.ErrPermission) {
		t.Fatalf("set aside as %q, %v; a token: %v", aside, startErr, findErr)
	}
	must(0, os.Chmod(path, 0o600))
	expectWorking(t, gateway, "wall")
}
