// Package process has what a gateway, a hub and an agent all need as long-running processes:
// a logger (log.go), systemd's watchdog (systemd.go), and little memory at rest (memory.go, start.go).
package process

import (
	"context"
	"io"
	"log/slog"
	"os"

	"siterelay/cmd/internal/output"
)

// NewLogger logs to stderr, as "text" or "json". A line with an "audit" attribute is kept whatever the level.
func NewLogger(format string, level slog.Leveler) *slog.Logger {
	return slog.New(levelFilter{next: newHandler(os.Stderr, format), level: level})
}

func newHandler(w io.Writer, format string) slog.Handler {
	if format == "json" {
		return slog.NewJSONHandler(output.JSONWriter{Writer: w}, nil)
	}
	return slog.NewTextHandler(w, nil)
}

// levelFilter drops what is below the log level, except the audit trail: a quieter log must not end that.
type levelFilter struct {
	next  slog.Handler
	level slog.Leveler
}

// Enabled always admits Info, the level of the audit trail, since it cannot see a record's attributes.
func (f levelFilter) Enabled(_ context.Context, level slog.Level) bool {
	return level >= min(f.level.Level(), slog.LevelInfo)
}

func (f levelFilter) Handle(ctx context.Context, record slog.Record) error {
	if record.Level < f.level.Level() && !isAudit(record) {
		return nil
	}
	return f.next.Handle(ctx, record)
}

func isAudit(record slog.Record) bool {
	for attr := range record.Attrs {
		if attr.Key == "audit" {
			return true
		}
	}
	return false
}

func (f levelFilter) WithAttrs(attrs []slog.Attr) slog.Handler {
	return levelFilter{next: f.next.WithAttrs(attrs), level: f.level}
}

func (f levelFilter) WithGroup(name string) slog.Handler {
	return levelFilter{next: f.next.WithGroup(name), level: f.level}
}
