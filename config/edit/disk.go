package edit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read parses a file. One that does not exist is empty until it is saved.
func Read(path string) (*File, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return Parse(path, string(data))
}

// Lock makes commands that change the config take turns, from their reading to their writing.
// It first finishes the writing of one that was killed.
func Lock(main string) (unlock func(), err error) {
	if err := makeFolder(filepath.Dir(main)); err != nil {
		return nil, advise(err)
	}
	folder, err := os.Open(filepath.Dir(main))
	if err != nil {
		return nil, advise(err)
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		folder.Close()
		return nil, fmt.Errorf("lock the config: %w", err)
	}
	if err := committed(finish(main)); err != nil {
		folder.Close()
		return nil, advise(err)
	}
	return func() { folder.Close() }, nil
}

func advise(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w: run this with sudo, or name a config of your own with --config", err)
	}
	return err
}

// makeFolder ignores the umask, or root's 077 would shut the service out.
func makeFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

// access is that of the first model that exists, or else one that lets the service read.
func access(models ...string) (mode fs.FileMode, uid, gid int) {
	for _, model := range models {
		if info, err := os.Stat(model); err == nil && info.Mode().IsRegular() {
			stat := info.Sys().(*syscall.Stat_t)
			return info.Mode().Perm(), int(stat.Uid), int(stat.Gid)
		}
	}
	if group, err := user.LookupGroup("siterelay"); err == nil && os.Geteuid() == 0 {
		if gid, err := strconv.Atoi(group.Gid); err == nil {
			return 0o640, 0, gid
		}
	}
	return 0o644, -1, -1
}
