package store

import (
	"context"
	"fmt"
)

const pageSize = 4096

// budget divides the configured size, in pages.
type budget struct {
	// file is the most that the database may take. The rest is the WAL's.
	file int64
	// trimAt is where trimming starts, which leaves room for the commits in between.
	trimAt int64
	// wal is the length at which the WAL is moved into the database. One commit may overshoot it.
	wal int64
}

func newBudget(maxSize int64) budget {
	pages := maxSize / pageSize
	// The WAL gets this much, and so do the commits between the start of trimming and a full file.
	reserve := min(pages/4, 64<<20/pageSize)
	return budget{file: pages - reserve, trimAt: pages - 2*reserve, wal: min(reserve/4, 1000)}
}

func (b budget) pragmas() string {
	return fmt.Sprintf(`PRAGMA max_page_count = %d; PRAGMA wal_autocheckpoint = %d; PRAGMA journal_size_limit = %d`,
		b.file, b.wal, 2*b.wal*pageSize)
}

// MaxCommitBytes is how many bytes of events may be written in one commit, and between two calls of Excess.
func (s *Store) MaxCommitBytes() int {
	headroom := (s.budget.file - s.budget.trimAt) * pageSize
	return int(min(headroom/8, 2<<20))
}

// Excess gives the share of the data, 0 to 1, that must go for the file to stay inside its budget.
func (s *Store) Excess() (float64, error) {
	total, free, err := s.pages()
	used := total - free
	if err != nil || used <= s.budget.trimAt {
		return 0, err
	}
	return float64(used-s.budget.trimAt) / float64(used), nil
}

func (s *Store) pages() (total, free int64, err error) {
	if s.writer == nil {
		return 0, 0, errClosed
	}
	err = s.writer.QueryRowContext(context.Background(),
		`SELECT page_count, freelist_count FROM pragma_page_count, pragma_freelist_count`).Scan(&total, &free)
	return total, free, err
}

// Shrink rewrites a file that is over its budget, as it is after the limit was lowered.
func (s *Store) Shrink() error {
	total, _, err := s.pages()
	if err != nil || total <= s.budget.file {
		return err
	}
	_, err = s.writer.ExecContext(context.Background(), `VACUUM; PRAGMA wal_checkpoint(TRUNCATE); `+s.budget.pragmas())
	return err
}

// FlushWAL moves the WAL into the database. On a full disk it fails even while small commits still fit.
func (s *Store) FlushWAL() error {
	if err := s.exec(`PRAGMA wal_checkpoint(PASSIVE)`); err != nil {
		return fmt.Errorf("write database: %w", err)
	}
	return nil
}
