package relay

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// ErrInUse means that another gateway has the data folder.
var ErrInUse = errors.New("another siterelay is already running on the data folder")

// lockDir takes the folder itself, so that nobody frees it by deleting a lock file. A crash frees it.
func lockDir(dir string) (io.Closer, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create data folder: %w", err)
	}
	folder, err := os.Open(filepath.Clean(dir))
	if err != nil {
		return nil, fmt.Errorf("open data folder: %w", err)
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		folder.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("%w %s", ErrInUse, dir)
		}
		return nil, fmt.Errorf("lock data folder: %w", err)
	}
	return unlocker{folder}, nil
}

type unlocker struct{ folder *os.File }

// Close unlocks first: a child process that is being started holds a copy of the descriptor for a moment.
func (u unlocker) Close() error {
	return errors.Join(syscall.Flock(int(u.folder.Fd()), syscall.LOCK_UN), u.folder.Close())
}
