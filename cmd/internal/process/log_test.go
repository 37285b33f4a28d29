package process

import (
	"log/slog"
	"strings"
	"testing"

	"siterelay/relay/escape"
)

func TestLogsHoldNothingThatATerminalObeys(t *testing.T) {
	for _, format := range []string{"text", "json"} {
		var log strings.Builder
		slog.New(newHandler(&log, format)).Info("acknowledged", "actor", "a\u202eb\u009bc\x1b")
		if got := strings.TrimSpace(log.String()); got != escape.Line(got) || !strings.Contains(got, `a\u202eb\u009bc`) {
			t.Errorf("%s: %+q", format, got)
		}
	}
}
