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

	separators    = ",;\t|"
	byteOrderMark = "\ufeff"
)

// Sheet is a spreadsheet's rows.
type Sheet struct {
	Rows []Row
	// Ignored lists the headings of the columns that were not used.
	Ignored []string
}

// ReadSheet takes the text of CSV as a spreadsheet saves it.
func ReadSheet(text string) (Sheet, error) {
	text = strings.NewReplacer(byteOrderMark, "", "\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
	head, err := findHeader(text)
	if err != nil {
		return Sheet{}, err
	}
	records := readRecords(text, head.separator, maxRows+1)
	if len(records) > maxRows {
		return Sheet{}, fmt.Errorf("the file has more than %d rows", maxRows)
	}
	sheet := Sheet{Ignored: head.unusedHeadings()}
	for _, rec := range records {
		isHeaderAgain := slices.Equal(rec.cells, head.cells)
		isComment := len(rec.cells) == 1 && strings.HasPrefix(rec.cells[0], "#")
		if rec.line <= head.line || isHeaderAgain || isComment {
			continue
		}
		if rec.quotedSeparators >= max(len(head.cells)-1, 1) {
			return Sheet{}, fmt.Errorf("line %d: a quotation mark is never closed, so the rows after it run together", rec.line)
		}
		sheet.Rows = append(sheet.Rows, head.row(rec))
	}
	return sheet, nil
}

// findHeader takes the row, and the separator, that give the most known columns.
func findHeader(text string) (header, error) {
	var best header
	for _, separator := range separators {
		for _, rec := range readRecords(text, separator, maxTitleRows) {
			if h := parseHeader(rec, separator); h.hasAddressOrURL() && len(h.columns) > len(best.columns) {
				best = h
			}
		}
	}
	if best.columns == nil {
		return header{}, errors.New(`no header row found: one row must name the columns, with "IP" or "URL" among them, such as: name,stall,model,IP,MAC`)
	}
	if best.duplicate != "" {
		return header{}, fmt.Errorf("line %d: two columns are headed %q: rename one", best.line, best.duplicate)
	}
	return best, nil
}

// record is a row that is not empty, without its trailing empty cells.
type record struct {
	line  int
	cells []string
	// quotedSeparators is the most separators that follow a line break inside one cell.
	// A row's worth of them means that an unclosed quotation mark has taken in the next row.
	quotedSeparators int
}

func readRecords(text string, separator rune, limit int) []record {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = true
	reader.TrimLeadingSpace = separator != '\t' // It would trim the tabs of empty cells too.
	var records []record
	for len(records) < limit {
		cells, err := reader.Read()
		if err != nil { // With these settings, the only error is the end of the text.
			break
		}
		var rec record
		rec.line, _ = reader.FieldPos(0)
		for i, cell := range cells {
			_, afterBreak, _ := strings.Cut(cell, "\n")
			rec.quotedSeparators = max(rec.quotedSeparators, strings.Count(afterBreak, string(separator)))
			cells[i] = cleanCell(escape.UnescapeCell(cell))
			if cells[i] != "" {
				rec.cells = cells[:i+1]
			}
		}
		if rec.cells != nil {
			records = append(records, rec)
		}
	}
	return records
}

// invisibles replaces the characters that a paste brings along unseen.
var invisibles = strings.NewReplacer("\t", " ", "\n", " ", "\u2028", " ", "\u2029", " ", "\u00a0", " ", "\u202f", " ", "\u200b", "", "\u00ad", "", "\x1a", "")

// cleanCell makes a cell one line, with no invisible characters and no space around it.
func cleanCell(cell string) string {
	cell = escape.Replace(invisibles.Replace(cell), func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r // The config's rules refuse a control character in a name.
	})
	return strings.TrimSpace(cell)
}
