package datafile

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"siterelay/relay/lazy"
	"siterelay/relay/platform"
)

// A temporary file is locked for as long as its maker lives. One that nobody has locked was left by a kill.

const (
	partialMark = ".partial-siterelay-"
	scratchLock = ".in-use"
)

var (
	partialName = lazy.Regexp(`^(.*)\.partial-(siterelay-)?\d+$`)
	errSwept    = errors.New("another siterelay keeps removing the temporary file")
)

// CreatePartial makes a private temporary file beside path. If it is closed without being renamed or removed, the next
// Sweep removes it, along with any file whose name extends its name with "." or "-", such as SQLite's journal.
func CreatePartial(path string) (*os.File, error) {
	Sweep(filepath.Dir(path), filepath.Base(path))
	return createLocked(func() (*os.File, error) { return createNew(fmt.Sprint(path, partialMark, rand.Uint64())) })
}

func createNew(path string) (*os.File, error) {
	return platform.OpenNoFollow(path, os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600)
}

// createLocked makes a file and locks it. It starts over if a sweep removed the file in between.
func createLocked(create func() (*os.File, error)) (*os.File, error) {
	for range 10 {
		file, err := create()
		if err != nil {
			return nil, err
		}
		_ = platform.LockFile(file) // on a disk with no locks, nothing is swept either
		if _, err := os.Lstat(file.Name()); err == nil {
			return file, nil
		}
		file.Close()
	}
	return nil, errSwept
}

// Sweep removes the partial files that killed processes left in a folder. The first release did not mark them as ours,
// so those go only if they were to become one of the named files. What cannot be removed waits for the next sweep.
func Sweep(dir string, names ...string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		match := partialName.FindStringSubmatch(entry.Name())
		if match == nil {
			continue
		}
		target, markedOurs := match[1], match[2] != ""
		if !markedOurs && !slices.Contains(names, target) {
			continue
		}
		ifAbandoned(filepath.Join(dir, entry.Name()), func() {
			for _, other := range entries {
				if strings.HasPrefix(other.Name(), entry.Name()+".") || strings.HasPrefix(other.Name(), entry.Name()+"-") {
					_ = os.Remove(filepath.Join(dir, other.Name()))
				}
			}
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		})
	}
}

// ifAbandoned calls remove if nobody holds the lock on path, and holds it meanwhile.
func ifAbandoned(path string, remove func()) {
	file, err := platform.OpenNoFollow(path, os.O_RDWR, 0)
	if err != nil {
		return
	}
	defer file.Close()
	if err := platform.TryLockFile(file); err == nil {
		remove()
	}
}

// Scratch makes a private temporary folder, and first removes those with its prefix that killed processes left.
func Scratch(prefix string) (dir string, remove func(), err error) {
	entries, _ := os.ReadDir(os.TempDir()) // MkdirTemp names any error that matters
	for _, entry := range entries {
		if old := filepath.Join(os.TempDir(), entry.Name()); entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) {
			ifAbandoned(filepath.Join(old, scratchLock), func() { _ = os.RemoveAll(old) })
		}
	}
	lock, err := createLocked(func() (*os.File, error) {
		made, err := os.MkdirTemp("", prefix)
		if err != nil {
			return nil, err
		}
		return createNew(filepath.Join(made, scratchLock))
	})
	if err != nil {
		return "", nil, err
	}
	dir = filepath.Dir(lock.Name())
	return dir, func() {
		lock.Close() // First, since Windows keeps a folder that holds an open file.
		_ = os.RemoveAll(dir)
	}, nil
}
