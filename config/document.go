package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes   = 16 << 20
	maxSecretBytes = 64 << 10
	noBreakSpace   = "\u00a0"
)

// document is one parsed file.
type document struct {
	path  string
	text  []byte
	table map[string]any
	// index is filled only when it is needed.
	index *lineIndex
}

// readDocuments reads and parses the config's files.
func (l *loader) readDocuments() []*document {
	named := cmp.Or(l.File, l.getenv("SITERELAY_CONFIG"))
	set := readFiles(cmp.Or(named, DefaultFile), named != "", l.Edits)
	for path, err := range set.unread {
		l.fail(place{source: path}, "%v", err)
	}
	l.checkFiles(set)
	return l.parse(set.documents)
}

func (l *loader) parse(documents []*document) (valid []*document) {
	for _, doc := range documents {
		if len(doc.text) > maxFileBytes {
			l.fail(place{source: doc.path}, "the file is larger than %d KiB", maxFileBytes>>10)
		} else if err := toml.Unmarshal(doc.text, &doc.table); err != nil && !doc.salvage(l.needed) {
			l.failSyntax(doc, err)
		} else {
			valid = append(valid, doc)
		}
	}
	return valid
}

// salvage reads only the needed lines of a file that is not valid as a whole.
func (d *document) salvage(needed *regexp.Regexp) bool {
	d.table = nil
	return needed != nil && toml.Unmarshal(bytes.Join(needed.FindAll(d.text, -1), nil), &d.table) == nil
}

// readText reads UTF-8, or whatever a byte order mark says. Its errors leave the path out.
func readText(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the file: %w", withoutPath(err))
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the file: %w", withoutPath(err))
	}
	if len(text) > limit {
		return nil, fmt.Errorf("the file is larger than %d KiB", limit>>10)
	}
	return text, nil
}

func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

var (
	leadingKey = regexp.MustCompile(`^\s*([\w.-]+)\s*=\s*(.?)`)
	keyLike    = regexp.MustCompile(`^[A-Za-z_.-]+$`)
	// quotedInput matches the part of a parser's message that repeats the file, which may be a secret.
	quotedInput = regexp.MustCompile(`(:| but got)? ?(strconv\.|U\+|").*`)
)

func (l *loader) failSyntax(doc *document, err error) {
	at := place{source: doc.path}
	message := quotedInput.ReplaceAllString(strings.TrimPrefix(err.Error(), "toml: "), "")
	if failure, ok := errors.AsType[*toml.DecodeError](err); ok {
		row, _ := failure.Position()
		at.source = fmt.Sprintf("%s:%d", doc.path, row)
		lines := bytes.SplitN(doc.text, []byte("\n"), row+1)
		line := string(lines[min(row, len(lines))-1])
		if match := leadingKey.FindStringSubmatch(line); match != nil {
			// A line of base64 that was pasted on its own would pass for a key.
			if keyLike.MatchString(match[1]) && match[2] != "=" && match[2] != "" {
				at.path = match[1]
			}
			if !strings.ContainsAny(match[2], `"'[{`) && !strings.Contains(message, "already") {
				message = `put text in straight quotes, as in key = "text"`
			}
		}
		if strings.Contains(line, noBreakSpace) {
			message += "; the line has a no-break space, as text copied from a web page does"
		} else if strings.Contains(strings.TrimRight(line, "\r"), "\r") {
			message = "end lines with LF or CRLF, not CR alone"
		}
	}
	if bytes.IndexByte(doc.text, 0) >= 0 || strings.Contains(message, "UTF-8") {
		message = "save the file as UTF-8"
	}
	l.fail(at, "not valid TOML: %s", message)
}
