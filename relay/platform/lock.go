package platform

import (
	"errors"
	"io"
	"os"
)

// Locks are exclusive and advisory. The system releases them when their process dies.

// ErrLocked means that somebody else holds the lock.
var ErrLocked = errors.New("locked by another process")

// LockFile waits for the lock on an open file. Closing the file releases it.
func LockFile(file *os.File) error { return lockFile(file, true) }

// TryLockFile is LockFile, but returns ErrLocked instead of waiting.
func TryLockFile(file *os.File) error { return lockFile(file, false) }

// LockFolder waits for the lock on a folder, which must exist. A folder that cannot be opened gives a *fs.PathError.
func LockFolder(dir string) (io.Closer, error) { return lockFolder(dir, true) }

// TryLockFolder is LockFolder, but returns ErrLocked instead of waiting.
func TryLockFolder(dir string) (io.Closer, error) { return lockFolder(dir, false) }
