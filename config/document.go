package config

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"siterelay/config/internal/files"
	"siterelay/relay/lazy"
	"siterelay/relay/platform"
)

const noBreakSpace = "\u00a0"

// document is one parsed file.
type document struct {
	path  string
	text  []byte
	table map[string]any
	layer layer
	// A remote layer's entries are by their paths, such as "device[2]", and those in setAside are not bound.
	entries  map[string]EntryID
	setAside map[string]bool
	// index is nil until a line number is needed.
	index *lineIndex
}

// readDocuments reads and parses the config's files.
func (l *loader) readDocuments() []*document {
	set := l.readFiles()
	for path, err := range set.Errors {
		l.fail(position{source: path}, "%v", err)
	}
	for _, file := range set.Files {
		if err := platform.CheckSystemFolder(file.Path); err != nil {
			l.fail(position{source: file.Path}, "%v", err)
			return nil
		}
	}
	l.warnOfFiles(set)
	return l.parse(set.Files)
}

// parse gives the files that are valid TOML, and reports the others.
func (l *loader) parse(list []files.File) []*document {
	var valid []*document
	for _, file := range list {
		// A file on disk is checked as it is read, but a text from memory is not.
		if len(file.Text) > files.MaxBytes {
			l.fail(position{source: file.Path}, "the file is larger than %d KiB", files.MaxBytes>>10)
			continue
		}
		table, err := l.decode(file.Text)
		if err != nil {
			l.failSyntax(file, err)
			continue
		}
		valid = append(valid, &document{path: file.Path, text: file.Text, table: table})
	}
	return valid
}

// decode falls back to the neededLines of a text that is not valid as a whole.
func (l *loader) decode(text []byte) (map[string]any, error) {
	var whole map[string]any
	wholeErr := toml.Unmarshal(text, &whole)
	if wholeErr == nil || l.neededLines == nil {
		return whole, wholeErr
	}
	var needed map[string]any
	if err := toml.Unmarshal(bytes.Join(l.neededLines.FindAll(text, -1), nil), &needed); err != nil {
		return nil, wholeErr
	}
	return needed, nil
}

var (
	// assignment matches a line's key, and the first character of its value.
	assignment   = lazy.Regexp(`^\s*([\w.-]+)\s*=\s*(.?)`)
	plausibleKey = lazy.Regexp(`^[A-Za-z_.-]+$`)
	// quotedInput matches the part of a parser's message that repeats the file, which may be a secret.
	quotedInput = lazy.Regexp(`(:| but got)? ?(strconv\.|U\+|").*`)
)

// failSyntax reports a parser's error in words that say how to mend it, and that repeat no value.
func (l *loader) failSyntax(file files.File, err error) {
	at := position{source: file.Path}
	message := quotedInput.ReplaceAllString(strings.TrimPrefix(err.Error(), "toml: "), "")
	if failure, ok := errors.AsType[*toml.DecodeError](err); ok {
		row, _ := failure.Position()
		lines := bytes.SplitN(file.Text, []byte("\n"), row+1)
		line := string(lines[min(row, len(lines))-1])
		at = position{source: fmt.Sprintf("%s:%d", file.Path, row), path: keyOnLine(line)}
		message = adviceForLine(line, message)
	}
	if bytes.IndexByte(file.Text, 0) >= 0 || strings.Contains(message, "UTF-8") {
		message = "save the file as UTF-8"
	}
	l.fail(at, "not valid TOML: %s", message)
}

// keyOnLine gives "" unless the line plainly sets a key. A secret in base64, pasted on its own line, ends in "=" too.
func keyOnLine(line string) string {
	match := assignment.FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	key, valueStart := match[1], match[2]
	if !plausibleKey.MatchString(key) || valueStart == "=" || valueStart == "" {
		return ""
	}
	return key
}

// adviceForLine improves on the parser's message for the usual mistakes.
func adviceForLine(line, message string) string {
	match := assignment.FindStringSubmatch(line)
	unquoted := match != nil && !strings.ContainsAny(match[2], `"'[{`)
	repeatedKey := strings.Contains(message, "already")
	if unquoted && !repeatedKey {
		message = `put text in straight quotes, as in key = "text"`
	}
	switch {
	case strings.Contains(line, noBreakSpace):
		return message + "; the line has a no-break space, as text copied from a web page does"
	case strings.Contains(strings.TrimRight(line, "\r"), "\r"):
		return "end lines with LF or CRLF, not CR alone"
	}
	return message
}
