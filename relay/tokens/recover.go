package tokens

import (
	"errors"
	"io/fs"
	"path/filepath"

	"siterelay/relay/datafile"
)

// Recover is for a gateway's start. It sets aside a file that cannot be used, and gives the cause and the new path.
// The only error is that the file is a newer release's. A file that stays unusable shows in FileError.
func (s *Store) Recover() (aside string, cause, err error) {
	if s.FileError() == nil {
		return "", nil, nil
	}
	if lock, err := lockFile(s.dir); err == nil {
		defer lock.Close()
	}
	_, cause = readFile(s.dir)
	switch {
	case errors.Is(cause, errNewer):
		return "", nil, cause
	case errors.Is(cause, fs.ErrPermission):
		// It is most likely sound, and without it every dashboard would be told to sign out.
	case cause != nil:
		aside, _ = datafile.SetAside(filepath.Join(s.dir, FileName))
	}
	return aside, cause, nil
}

// FileError is why the file cannot be used at present, if so. The tokens that it last held stay in force meanwhile.
func (s *Store) FileError() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return s.fileErr
}

// Repair writes the tokens that are in force over a damaged file.
func (s *Store) Repair() error {
	if !errors.Is(s.FileError(), ErrDamaged) {
		return nil
	}
	return s.change(func(*contents) error { return nil })
}

// WriteMarks writes to a sound file the revocations that it could not take when they were made.
func (s *Store) WriteMarks() error {
	s.mu.Lock()
	s.refresh()
	due := len(s.marks) > 0 && s.fileErr == nil
	s.mu.Unlock()
	if !due {
		return nil
	}
	return s.change(func(*contents) error { return nil })
}
