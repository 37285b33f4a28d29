package inventory

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"siterelay/cmd/internal/inventory/internal/xlsx"
	"siterelay/relay/escape"
)

const (
	separators    = ",;\t|"
	byteOrderMark = "\ufeff"

	// maxRowBytes bounds the CSV reader, which takes some 60 bytes of memory for every separator in a row.
	maxRowBytes = 256 << 10
)

// ReadCSV takes the text of CSV as a spreadsheet saves it, or of dnsmasq's lease file.
func ReadCSV(text string) (Sheet, error) {
	text = withPlainLineEnds(text)
	var sheet Sheet
	if leases := readDnsmasqLeases(text); leases != nil {
		err := sheet.addTables(leases, "")
		return sheet, err
	}
	separator, head, err := findSeparator(text)
	if err != nil {
		return Sheet{}, err
	}
	reader := newRecordReader(text, separator)
	reader.head = head.record
	records, err := reader.read(maxRecords + 1)
	switch {
	case err != nil:
		return Sheet{}, err
	case len(records) > maxRecords:
		return Sheet{}, errTooManyRows
	}
	records = slices.DeleteFunc(records, func(rec record) bool {
		return rec.line > head.line && len(rec.cells) == 1 && strings.HasPrefix(rec.cells[0], "#")
	})
	err = sheet.addTables(splitTables(records), "")
	return sheet, err
}

func withPlainLineEnds(text string) string {
	return strings.NewReplacer(byteOrderMark, "", "\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
}

// findSeparator takes the one that gives the header with the most known columns.
func findSeparator(text string) (separator rune, best header, err error) {
	whyNone := errNoHeader
	for _, candidate := range separators {
		records, readErr := newRecordReader(text, candidate).read(maxTitleRows)
		if readErr != nil {
			whyNone = readErr
		}
		if h, _ := findHeader(records); len(h.columns) > len(best.columns) {
			separator = candidate
			best = h
		}
	}
	if separator == 0 {
		return 0, best, whyNoHeader(text, whyNone)
	}
	return separator, best, nil
}

// recordReader reads CSV within the limits on a row and on all cells.
type recordReader struct {
	csv   *csv.Reader
	input *io.LimitedReader
	// head is the header, once it is known.
	head record
	// lastLine is where the last row that was not empty ended.
	lastLine, cellCount int
}

func newRecordReader(text string, separator rune) *recordReader {
	input := &io.LimitedReader{R: strings.NewReader(text)}
	reader := csv.NewReader(input)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = true
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = separator != '\t' // It would trim the tabs of empty cells too.
	return &recordReader{csv: reader, input: input}
}

// read gives, with an error, the records before it.
func (r *recordReader) read(limit int) (records []record, err error) {
	for len(records) < limit {
		r.input.N = maxRowBytes
		cells, err := r.csv.Read()
		if errors.Is(err, io.EOF) && r.input.N > 0 {
			break
		}
		if len(cells) == 0 { // With these settings, the only other error is the limit, reached among empty lines.
			continue
		}
		rec, err := r.record(cells)
		if err != nil {
			return records, fmt.Errorf("line %d: %w", rec.line, err)
		}
		if len(rec.cells) > 0 {
			records = append(records, rec)
		}
	}
	return records, nil
}

func (r *recordReader) record(cells []string) (rec record, err error) {
	rec.line, _ = r.csv.FieldPos(0)
	rec.afterGap = rec.line > r.lastLine+1
	cells = withoutTrailingEmpty(cells)
	if r.head.line > 0 && rec.line > r.head.line && slices.ContainsFunc(cells, r.holdsAnotherRow) {
		return rec, errors.New("a quotation mark is never closed, so the rows after it run together")
	}
	r.cellCount += len(cells)
	switch {
	case r.input.N == 0:
		return rec, fmt.Errorf("the row is longer than %d KiB", maxRowBytes>>10)
	case len(cells) > xlsx.MaxColumns:
		return rec, fmt.Errorf("the row has more than %d columns", xlsx.MaxColumns)
	case r.cellCount > xlsx.MaxCells:
		return rec, fmt.Errorf("the file has more than %d cells", xlsx.MaxCells)
	}
	lastLine := rec.line
	for _, cell := range cells {
		lastLine += strings.Count(cell, "\n")
		rec.cells = append(rec.cells, cleanCell(escape.UnescapeCell(cell)))
	}
	rec.cells = withoutTrailingEmpty(rec.cells)
	if len(rec.cells) > 0 {
		r.lastLine = lastLine
	}
	return rec, nil
}

// holdsAnotherRow is true of a cell with a row's worth of separators after a line break.
func (r *recordReader) holdsAnotherRow(cell string) bool {
	_, afterBreak, _ := strings.Cut(cell, "\n")
	return strings.Count(afterBreak, string(r.csv.Comma)) >= max(len(r.head.cells)-1, 1)
}
