package edit

import (
	"fmt"
	"strings"
	"unicode"

	"siterelay/relay/lazy"
)

// quote writes text as a TOML string on one line. strconv.Quote has escapes that TOML lacks.
func quote(text string) string {
	quoted := []byte{'"'}
	for _, r := range text {
		switch short := strings.IndexRune("\"\\\n\r\t", r); {
		case short >= 0:
			quoted = append(quoted, '\\', `"\nrt`[short])
		case unicode.IsPrint(r):
			quoted = append(quoted, string(r)...)
		case r <= 0xffff:
			quoted = fmt.Appendf(quoted, `\u%04X`, r)
		default:
			quoted = fmt.Appendf(quoted, `\U%08X`, r)
		}
	}
	return string(quoted) + `"`
}

var bareKey = lazy.Regexp(`^[\w-]+$`)

// quoteKey writes a key of one or more parts, with quotes where they are needed.
func quoteKey(parts ...string) string {
	var written []string
	for _, part := range parts {
		if !bareKey.MatchString(part) {
			part = quote(part)
		}
		written = append(written, part)
	}
	return strings.Join(written, ".")
}
