package devices

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

type traceKey struct{}

// WithTrace makes the probes run under ctx describe their exchange, one call of line per step.
func WithTrace(ctx context.Context, line func(string)) context.Context {
	return context.WithValue(ctx, traceKey{}, line)
}

// FilterTrace passes each line of ctx's transcript, if one is kept, through filter.
func FilterTrace(ctx context.Context, filter func(string) string) context.Context {
	line, ok := ctx.Value(traceKey{}).(func(string))
	if !ok {
		return ctx
	}
	return WithTrace(ctx, func(text string) { line(filter(text)) })
}

// Tracef adds a line to the probe's transcript, if one is kept. Technicians pass transcripts on, so a driver
// never gives it a secret, a raw terminal reply or a barcode. Control characters are escaped here.
func Tracef(ctx context.Context, format string, args ...any) {
	line, ok := ctx.Value(traceKey{}).(func(string))
	if !ok {
		return
	}
	var text strings.Builder
	for _, r := range fmt.Sprintf(format, args...) {
		if strconv.IsPrint(r) {
			text.WriteRune(r)
		} else {
			text.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	line(text.String())
}
