// Package inventory keeps the configured devices in step with a shop's spreadsheet.
package inventory

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"siterelay/relay/escape"
)

const (
	maxRows = 20_000
	// maxTitleRows is how far down the header may be.
	maxTitleRows = 50
)

// Row is one device as a person describes it.
type Row struct {
	Line int
	// Cells holds the filled ones, by our name for their column.
	Cells map[string]string
	// Typed marks a row from the command line, whose author may edit the config anyway.
	Typed bool
	// fault is why the row cannot be trusted.
	fault error
}

// Sheet is a spreadsheet's rows.
type Sheet struct {
	Rows []Row
	// Ignored lists the headings of the columns that were not used.
	Ignored []string
}

// ReadSheet takes the text of CSV as a spreadsheet saves it.
func ReadSheet(text string) (Sheet, error) {
	text = strings.NewReplacer("\ufeff", "", "\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
	var head header
	for _, separator := range ",;\t|" {
		for _, rec := range records(text, separator, maxTitleRows) {
			if h := readHeader(rec, separator); h.locates() && len(h.index) > len(head.index) {
				head = h
			}
		}
	}
	if head.index == nil {
		return Sheet{}, errors.New(`no header row found: one row must name the columns, with "IP" or "URL" among them, such as: name,stall,model,IP,MAC`)
	}
	if head.twice != "" {
		return Sheet{}, fmt.Errorf("line %d: two columns are headed %q: rename one", head.line, head.twice)
	}
	sheet := Sheet{Ignored: head.ignored()}
	all := records(text, head.separator, maxRows+1)
	if len(all) > maxRows {
		return Sheet{}, fmt.Errorf("the file has more than %d rows", maxRows)
	}
	for _, rec := range all {
		if rec.line <= head.line || slices.Equal(rec.cells, head.cells) || len(rec.cells) == 1 && strings.HasPrefix(rec.cells[0], "#") {
			continue
		}
		if rec.swallowed >= max(len(head.cells)-1, 1) {
			return Sheet{}, fmt.Errorf("line %d: a quotation mark is never closed, so the rows after it run together", rec.line)
		}
		sheet.Rows = append(sheet.Rows, head.row(rec))
	}
	return sheet, nil
}

// record is a row that is not empty, without its trailing empty cells.
type record struct {
	line  int
	cells []string
	// swallowed counts the separators that follow a line break inside one cell.
	swallowed int
}

func records(text string, separator rune, most int) (list []record) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	for len(list) < most {
		cells, err := reader.Read()
		if err != nil { // with these settings, only the end
			break
		}
		var rec record
		rec.line, _ = reader.FieldPos(0)
		for i, cell := range cells {
			_, rest, _ := strings.Cut(cell, "\n")
			rec.swallowed = max(rec.swallowed, strings.Count(rest, string(separator)))
			if cells[i] = tidy(unguard(cell)); cells[i] != "" {
				rec.cells = cells[:i+1]
			}
		}
		if rec.cells != nil {
			list = append(list, rec)
		}
	}
	return list
}

// tidy makes one line, without the characters that a paste brings along unseen.
func tidy(cell string) string {
	cell = escape.Replace(pasted.Replace(cell), func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r // The config's rules refuse a control character in a name.
	})
	return strings.TrimSpace(cell)
}

var pasted = strings.NewReplacer("\t", " ", "\n", " ", "\u2028", " ", "\u2029", " ", "\u00a0", " ", "\u202f", " ", "\u200b", "", "\u00ad", "", "\x1a", "")
