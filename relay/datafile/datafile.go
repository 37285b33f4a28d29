// Package datafile writes the small files that live beside the database.
package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Write replaces a file, readable by its folder's owner alone. After a power cut it is whole, old or new.
func Write(path string, data []byte) error {
	file, err := CreatePartial(path)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer file.Close()
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err = cmp.Or(err, Adopt(file.Name()), file.Sync()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, cmp.Or(errors.Unwrap(err), err)) // without the temporary name
	}
	return SyncDir(filepath.Dir(path))
}

// SyncDir makes the renames in a folder survive a power cut.
func SyncDir(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// Adopt gives a file that root made to its folder's owner: an admin runs commands as root, for a service that is not.
func Adopt(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	info, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Uid != 0 {
		return os.Lchown(path, int(stat.Uid), int(stat.Gid))
	}
	return nil
}
