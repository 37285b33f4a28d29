package store

import (
	"context"
	"errors"
	"fmt"
)

var errClosed = errors.New("the database is not open")

// exec runs a statement on the write connection, preparing it once.
func (s *Store) exec(query string, args ...any) error {
	if s.writer == nil {
		return errClosed
	}
	statement := s.statements[query]
	if statement == nil {
		var err error
		statement, err = s.writer.PrepareContext(context.Background(), query)
		if err != nil {
			return err
		}
		s.statements[query] = statement
	}
	_, err := statement.Exec(args...)
	return err
}

// scanEach scans every row of a query into fields, and calls visit until it returns false.
func (s *Store) scanEach(query string, args, fields []any, visit func() bool) error {
	s.readMu.RLock()
	defer s.readMu.RUnlock()
	if s.readers == nil {
		return errClosed
	}
	rows, err := s.readers.Query(query, args...)
	if err != nil {
		return fmt.Errorf("read database: %w", err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return fmt.Errorf("%w: %w", ErrCorrupt, err)
		}
		if !visit() {
			break
		}
	}
	if err := rows.Err(); err != nil {
		return fmt.Errorf("read database: %w", err)
	}
	return nil
}

// scanOne scans a query's first row into fields, and reports whether there was one.
func (s *Store) scanOne(query string, args []any, fields ...any) (found bool, err error) {
	err = s.scanEach(query, args, fields, func() bool {
		found = true
		return false
	})
	return found, err
}
