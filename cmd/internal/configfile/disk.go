package configfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"siterelay/relay/datafile"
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
	return func() { folder.Close() }, nil
}

// Save writes the files that were changed, and puts them all back unless check passes.
// A new file is as readable as main, the main config file.
func Save(main string, files []*File, check func() error) (err error) {
	var undo []func() error
	defer func() {
		for _, step := range slices.Backward(undo) {
			if err != nil {
				err = errors.Join(err, step())
			}
		}
	}()
	for _, f := range files {
		before, err := os.ReadFile(f.Path)
		absent, text := errors.Is(err, fs.ErrNotExist), f.Text()
		switch {
		case err != nil && !absent:
			return advise(err)
		case text == f.original:
			continue
		}
		if err := replace(f.Path, main, []byte(text)); err != nil {
			return advise(fmt.Errorf("write %s: %w", f.Path, err))
		}
		undo = append(undo, func() error {
			if absent {
				return os.Remove(f.Path)
			}
			return replace(f.Path, main, before)
		})
	}
	return check()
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

// replace leaves the file whole, old or new, after a power cut.
func replace(path, main string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir := filepath.Dir(path)
	if err := makeFolder(dir); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, ".partial-*")
	if err != nil {
		return errors.Unwrap(err) // without the temporary name
	}
	defer os.Remove(file.Name())
	mode, uid, gid := access(path, main)
	if err := file.Chown(uid, gid); err != nil && os.Geteuid() != 0 {
		_ = file.Chown(-1, gid) // only root gives a file away
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return datafile.SyncDir(dir)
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
