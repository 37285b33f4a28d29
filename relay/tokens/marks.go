package tokens

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"siterelay/relay/datafile"
)

// A revocation that the file cannot take is kept as a mark: one more name for the empty lock file, which needs
// neither a block nor an inode. Every reader applies the marks, and the next write of the file takes them in.

// Those that spare the invited sort first, so that they are applied before any that would end those.
const (
	markAlonePrefix = "tokens.revoked-alone."
	markPrefix      = "tokens.revoked."
)

func (r Revocation) markPath(dir string) string {
	prefix := markPrefix
	if r.KeepInvited {
		prefix = markAlonePrefix
	}
	return filepath.Join(dir, prefix+url.PathEscape(r.Name))
}

// mark is for the holder of the lock.
func (r Revocation) mark(dir string) error {
	if err := os.Link(filepath.Join(dir, lockName), r.markPath(dir)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return publishMarks(dir)
}

// publishMarks makes a change to the marks last, and shows it to a running gateway, which looks for marks
// when the file's time changes, and at every request while it cannot read the file.
func publishMarks(dir string) error {
	_ = os.Chtimes(filepath.Join(dir, FileName), time.Time{}, time.Now())
	return datafile.SyncDir(dir)
}

func readMarks(dir string) (marks []Revocation, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read tokens: %w", err)
	}
	for _, entry := range entries {
		escaped, alone := strings.CutPrefix(entry.Name(), markAlonePrefix)
		if !alone && !strings.HasPrefix(escaped, markPrefix) {
			continue
		}
		if name, err := url.PathUnescape(strings.TrimPrefix(escaped, markPrefix)); err == nil {
			marks = append(marks, Revocation{Name: name, KeepInvited: alone})
		}
	}
	return marks, nil
}

// with gives the contents as they are after some revocations.
func (c *contents) with(marks []Revocation) contents {
	after := c.clone()
	for _, mark := range marks {
		after.revoke(mark)
	}
	return after
}

func removeMarks(dir string, marks []Revocation) error {
	if len(marks) == 0 {
		return nil
	}
	for _, mark := range marks {
		if err := os.Remove(mark.markPath(dir)); err != nil {
			return err
		}
	}
	return publishMarks(dir)
}
