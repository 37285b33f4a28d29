package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"siterelay/cmd/internal/inventory/internal/xlsx"
	"siterelay/config/edit"
	"siterelay/relay"
	"siterelay/relay/lazy"
)

var (
	// placeholder is how people write an empty cell, and toolPlaceholder how a scanner does.
	placeholder     = lazy.Regexp(`(?i)^[(<]?([-–—?*]+|n/?a|none|null|tbd|tbc|unknown|incomplete|(00[:-]){5}00)[)>]?$`)
	toolPlaceholder = lazy.Regexp(`(?i)^\[(n/[as]|dead|unknown)\]$`)
	// errorValue and exponent are what CSV keeps of a failed formula, and of a long number.
	errorValue = lazy.Regexp(`^(#(N/A|NV|(REF|VALUE|NUM|NULL|DIV/0|SPILL|CALC|WERT|BEZUG)!|NAME\?)|Err:\d{3})$`)
	exponent   = lazy.Regexp(`^\d([.,]\d+)?E\+\d\d$`)
	totalWords = lazy.Regexp(`^((grand-|sub-?)?totals?|sum|summe|zwischensumme|gesamt|insgesamt|totaal|totale|count|anzahl)(-|$)|-(sub-?)?totals?(-\d+)?$`)
)

// row sorts a record's cells into those of the known columns, and the fields.
func (h header) row(rec record, sheetName string) Row {
	row := Row{Sheet: sheetName, Line: rec.line, Cells: map[string]string{}, Fields: map[string]string{}, headings: map[string]string{}}
	row.isExported = h.isExport
	if rec.hidden {
		row.notes = append(row.notes, "its row is hidden")
	}
	if sheetName == "" && len(rec.cells) > len(h.cells) {
		row.err = errors.New("it has more cells than the header: give every column a heading, and put a cell that holds the separator in quotation marks")
		rec.cells = rec.cells[:len(h.cells)]
	}
	for _, column := range slices.Sorted(maps.Keys(h.columns)) {
		h.readKnownCell(&row, rec, column)
	}
	known := h.knownPositions()
	width := len(rec.cells)
	for i := range rec.marks {
		width = max(width, i+1)
	}
	for i := range width {
		if !known[i] {
			h.readField(&row, rec, i)
		}
		h.readLink(&row, rec, i)
	}
	if h.isToolList {
		h.readClientID(&row, rec)
	}
	if !h.locatesDevice(rec) {
		row.skip = h.whyNoDevice(rec)
	}
	return row
}

// problemAt says why a cell's value is unknown, or is "".
func (h header) problemAt(rec record, i int) string {
	switch cell := rec.cell(i); {
	case h.isExport || cell == "":
		return rec.mark(i).Problem
	case errorValue.MatchString(cell):
		return "shows the error " + cell
	case i == h.position("serial") && exponent.MatchString(cell):
		return "was shortened to " + cell + " by the spreadsheet (import the workbook itself, or format the column as text)"
	}
	return ""
}

func (h header) readKnownCell(row *Row, rec record, column string) {
	i := h.columns[column]
	cell, heading := rec.cell(i), h.fields[i].heading
	isFreeText := hasWord("id name group depends_on", column) || (h.isExport && hasWord("maker model serial", column))
	onlyDescribes := slices.Contains([]string{"maker", "model", "serial", "hostname", "kind", "mac"}, column)
	switch problem := h.problemAt(rec, i); {
	case problem != "" && onlyDescribes:
		row.noteCell(heading, i, problem)
	case problem != "":
		row.err = cmp.Or(row.err, fmt.Errorf("%s %s", row.cellName(heading, i), problem))
	case (column == "name" || column == "group") && strings.ContainsFunc(cell, unicode.IsControl):
		row.err = cmp.Or(row.err, fmt.Errorf("%s has a control character, as text copied from a terminal may: type it again", row.cellName(heading, i)))
	case cell == "":
	case (!isFreeText && placeholder.MatchString(cell)) || (!h.isExport && toolPlaceholder.MatchString(cell)):
		row.hasPlaceholder = true
	case (column == "name" || column == "group" || column == "model" || column == "serial") && holdsCard(cell):
		row.noteCell(heading, i, "holds a card number")
	default:
		row.Cells[column] = cell
		row.headings[column] = heading
	}
	if target := rec.mark(i).Link; column == "url" && isWebURL(target) && !isAddressOrURL(cell) {
		row.Cells[column] = target
		row.headings[column] = heading
	}
}

func (h header) readField(row *Row, rec record, i int) {
	problem, text := h.problemAt(rec, i), plainText(rec.cell(i))
	if problem == "" && (text == "" || (!h.isExport && toolPlaceholder.MatchString(text))) {
		return
	}
	switch field := h.fieldAt(i); {
	case field.whyNotKept != "" && i < len(h.fields): // The whole column is named, once.
	case field.whyNotKept != "":
		row.noteNotKept(field.heading, field.whyNotKept)
	case problem != "":
		row.noteCell(field.heading, i, problem)
	case strings.HasPrefix(h.cell(i), edit.FieldPrefix) && !holdsCard(text):
		row.Fields[field.heading] = text
	default:
		row.keep(field.heading, text)
	}
}

// readLink keeps the target of a hyperlink that the cell's text does not show. A link on an address only repeats it.
func (h header) readLink(row *Row, rec record, i int) {
	target := rec.mark(i).Link
	if !isWebURL(target) || i == h.position("address") || i == h.position("url") || rec.cell(i) == "" {
		return
	}
	if field := h.fieldAt(i); field.whyNotKept == "" && !strings.HasSuffix(strings.TrimSuffix(target, "/"), strings.TrimSuffix(rec.cell(i), "/")) {
		row.keep(field.heading+" link", plainText(target))
	}
}

// whyNoDevice is for a row with no address. It is empty if the row may be a device all the same.
func (h header) whyNoDevice(rec record) string {
	filled := rec.filled()
	if len(filled) == 0 || rec.cell(h.position("mac")) != "" && !numeric.MatchString(rec.cell(h.position("mac"))) {
		return ""
	}
	first := filled[0]
	isAlone := len(filled) == 1
	isCounted := !slices.ContainsFunc(filled[1:], func(i int) bool { return !strings.ContainsAny(rec.cells[i], "0123456789") })
	switch {
	case len(rec.marks) == 0 && !strings.ContainsFunc(strings.Join(rec.cells, ""), isLetterOrDigit):
		return "it has only marks, such as a rule or units"
	case isCounted && totalWords.MatchString(slug(rec.cells[first])) && rec.cell(h.position("id")) != slug(rec.cells[first]):
		return "it is a total, not a device"
	case isAlone && (rec.mark(first).MergedRight || first == h.position("group")):
		return "it is a heading or a remark, not a device"
	}
	return ""
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// keep makes a field of text that any viewer may see.
func (r *Row) keep(heading, text string) {
	if why := whyTextIsNotKept(text); why != "" {
		r.noteNotKept(heading, why)
		return
	}
	r.Fields[heading] = text
}

func (r *Row) noteNotKept(heading, why string) {
	r.notes = append(r.notes, fmt.Sprintf("its %.40q is not kept: %s", heading, why))
}

func (r *Row) noteCell(heading string, column int, problem string) {
	r.notes = append(r.notes, fmt.Sprintf("%s is not kept: it %s", r.cellName(heading, column), problem))
}

func (r *Row) cellName(heading string, column int) string {
	name := fmt.Sprintf("its %.40q", relay.MaskCards(heading))
	if r.Sheet == "" {
		return name
	}
	return name + " (" + xlsx.CellName(r.Line, column) + ")"
}
