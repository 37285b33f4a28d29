package inventory

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"siterelay/relay/escape"
)

const maxSheetBytes = 8 << 20

// ReadText reads what a byte order mark says, or else the named encoding, or else UTF-8. It guesses nothing:
// with no mark and no name, other bytes give a *NotUTF8.
func ReadText(r io.Reader, encoding string) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxSheetBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > maxSheetBytes:
		return "", fmt.Errorf("the file is larger than %d MiB", maxSheetBytes>>20)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return "", errors.New(`this is a workbook: save the sheet as "CSV UTF-8", and import that`)
	}
	var unmarked transform.Transformer = transform.Nop
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
		if err != nil {
			return "", err
		}
		unmarked = named.NewDecoder()
	}
	decoded, _, err := transform.Bytes(utf.BOMOverride(unmarked), data)
	if err != nil {
		return "", err
	}
	text := string(decoded)
	if !utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return "", asWestern(text)
	}
	if at := strings.IndexAny(text, "\x00\ufffd"); at >= 0 {
		return "", fmt.Errorf(`line %d: some characters cannot be read: save the sheet as "CSV UTF-8", or name its true encoding with --encoding`,
			strings.Count(text[:at], "\n")+1)
	}
	return text, nil
}

// NotUTF8 is a file whose encoding somebody has to name or confirm.
type NotUTF8 struct {
	// Text is the file read as Windows-1252.
	Text string
	// line is the first that is not UTF-8, and samples shows some cells of Text that hang on the encoding.
	line    int
	samples []string
}

func (e *NotUTF8) Error() string {
	return fmt.Sprintf("line %d is not UTF-8. Read as windows-1252, the sheet would say:\n%s", e.line, strings.Join(e.samples, "\n"))
}

func asWestern(raw string) *NotUTF8 {
	const samplesOfEach = 5
	western := func(text string) string {
		text, _ = charmap.Windows1252.NewDecoder().String(text) // every byte gives a character
		return text
	}
	doubt := &NotUTF8{Text: western(raw)}
	// Lines that are UTF-8 are shown too, since one foreign row would garble all of them.
	shown := map[bool]int{}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(raw), "\n") {
		valid := utf8.ValidString(line)
		if !valid && doubt.line == 0 {
			doubt.line = i + 1
		}
		if shown[valid] == samplesOfEach {
			continue
		}
		if cells := foreignCells(western(line)); cells != nil {
			shown[valid]++
			doubt.samples = append(doubt.samples, fmt.Sprintf("  line %d: %.100s", i+1, escape.Line(strings.Join(cells, ", "))))
		}
	}
	return doubt
}

// foreignCells gives a line's cells that are not ASCII, but for options, which may be secret.
func foreignCells(line string) (cells []string) {
	for cell := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(",;\t|\"", r) }) {
		if !strings.ContainsFunc(cell, func(r rune) bool { return r > unicode.MaxASCII }) {
			continue
		}
		if key, _, isOption := strings.Cut(cell, "="); isOption {
			cell = key + "=" + hidden
		}
		cells = append(cells, cell)
	}
	return cells
}
