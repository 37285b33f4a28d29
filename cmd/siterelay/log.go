package main

import (
	"context"
	"io"
	"log/slog"
	"os"
)

func newLogger(format string, level slog.Leveler) *slog.Logger {
	return slog.New(keepAudit{logHandler(os.Stderr, format), level})
}

func logHandler(w io.Writer, format string) slog.Handler {
	if format == "json" {
		return slog.NewJSONHandler(plainJSON{w}, nil)
	}
	return slog.NewTextHandler(w, nil)
}

// keepAudit drops what is below the log level, except the audit trail: a quieter log must not end that.
type keepAudit struct {
	next  slog.Handler
	level slog.Leveler
}

func (h keepAudit) Enabled(_ context.Context, level slog.Level) bool {
	return level >= min(h.level.Level(), slog.LevelInfo)
}

func (h keepAudit) Handle(ctx context.Context, record slog.Record) error {
	keep := record.Level >= h.level.Level()
	for attr := range record.Attrs {
		keep = keep || attr.Key == "audit"
	}
	if !keep {
		return nil
	}
	return h.next.Handle(ctx, record)
}

func (h keepAudit) WithAttrs(attrs []slog.Attr) slog.Handler {
	return keepAudit{h.next.WithAttrs(attrs), h.level}
}

func (h keepAudit) WithGroup(name string) slog.Handler {
	return keepAudit{h.next.WithGroup(name), h.level}
}
