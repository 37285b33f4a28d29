//go:build unix

package platform

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Every release takes a flock on the folder itself, so that any two exclude each other.
func TestAFolderLockIsAFlockOnTheFolder(t *testing.T) {
	dir := t.TempDir()
	other, err := os.Open(dir)
	must(t, err)
	defer other.Close()
	otherLocks := func() error { return syscall.Flock(int(other.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }

	lock, err := LockFolder(dir)
	must(t, err)
	if err := otherLocks(); !errors.Is(err, syscall.EWOULDBLOCK) {
		t.Errorf("beside our lock, a flock gives %v", err)
	}
	if _, err := TryLockFolder(dir); !errors.Is(err, ErrLocked) {
		t.Errorf("a second lock of ours gives %v", err)
	}
	must(t, lock.Close())
	must(t, otherLocks())
	if _, err := TryLockFolder(dir); !errors.Is(err, ErrLocked) {
		t.Errorf("beside a flock, our lock gives %v", err)
	}
	if _, err := TryLockFolder(filepath.Join(dir, "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing folder gives %v", err)
	}
}

func TestOpenNoFollowRefusesALink(t *testing.T) {
	target := filepath.Join(t.TempDir(), "target")
	must(t, os.WriteFile(target, nil, 0o600))
	must(t, os.Symlink(target, target+".link"))
	file, err := OpenNoFollow(target, os.O_RDWR, 0)
	must(t, err)
	must(t, file.Close())
	if _, err := OpenNoFollow(target+".link", os.O_RDWR, 0); err == nil {
		t.Error("the link was followed")
	}
}

func TestAReplacedFileHasAnotherIDAndTheSameOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	replace := func() fs.FileInfo {
		must(t, os.WriteFile(path+".new", nil, 0o600))
		must(t, os.Rename(path+".new", path))
		info, err := os.Stat(path)
		must(t, err)
		return info
	}
	first := replace()
	second := replace()
	if FileIDOf(first) == FileIDOf(second) || OwnerOf(second).UID != os.Geteuid() {
		t.Errorf("ids %v and %v, owner %v", FileIDOf(first), FileIDOf(second), OwnerOf(second))
	}
}

func TestASocketWorksInADeepFolder(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc")
	}
	dir := filepath.Join(t.TempDir(), strings.Repeat("deep", 40))
	must(t, os.Mkdir(dir, 0o700))
	path, err := SocketPath(dir, "socket")
	must(t, err)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	must(t, err)
	listener.SetUnlinkOnClose(false)
	if _, err := net.Listen("unix", path); !IsAddressInUse(err) {
		t.Errorf("a second listener gives %v", err)
	}
	must(t, listener.Close())
	if _, err := net.Dial("unix", path); !IsRefused(err) || LocalNetworkFault(err) != nil {
		t.Errorf("a dead socket gives %v", err)
	}
	_, err = os.Stat(filepath.Join(dir, "socket"))
	must(t, err)
}
