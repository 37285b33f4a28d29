package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"siterelay/cmd/internal/inventory/internal/xlsx"
	"siterelay/config"
)

var errNoSiteColumn = errors.New(`no column of names found: head one column "Site", or keep only that column`)

// SiteRow is one row of a sheet of sites.
type SiteRow struct {
	Row int `json:"row"`
	// Name is the site's, unless Reason says why the row is skipped. Then it is as the sheet has it.
	Name   string `json:"name"`
	Reason string `json:"reason,omitempty"`
}

// ReadSites gives the rows of a workbook, or of CSV in UTF-8 or the named encoding, that has a column of sites' names.
func ReadSites(data []byte, encoding string) ([]SiteRow, error) {
	column, err := findSiteColumn(data, encoding)
	if err != nil {
		return nil, err
	}
	rows := column.rows()
	if len(rows) == 0 {
		return nil, errors.New("the sheet names no site")
	}
	return rows, nil
}

// siteColumn is where a sheet has its names.
type siteColumn struct {
	records []record
	// head is the header's place among the records, or -1 in a bare list.
	head, column int
}

func findSiteColumn(data []byte, encoding string) (siteColumn, error) {
	if IsWorkbook(data) {
		return findSitesInWorkbook(data)
	}
	text, err := DecodeText(data, encoding)
	if err != nil {
		return siteColumn{}, err
	}
	return findSitesInCSV(withPlainLineEnds(text))
}

// findSitesInCSV takes the separator that gives the widest header. A bare list has no separator in any row.
func findSitesInCSV(text string) (siteColumn, error) {
	separator := ','
	var widest record
	isBareList := true
	for _, candidate := range separators {
		records, _ := newRecordReader(text, candidate).read(maxTitleRows) // The whole reading below gives the error.
		found := siteColumnOf(records)
		isBareList = isBareList && found.isAlone()
		if found.head >= 0 && len(records[found.head].cells) > len(widest.cells) {
			separator = candidate
			widest = records[found.head]
		}
	}
	if widest.line == 0 && !isBareList {
		return siteColumn{}, errNoSiteColumn
	}
	reader := newRecordReader(text, separator)
	reader.head = widest
	records, err := reader.read(maxRows + 1)
	if len(records) > maxRows {
		err = errTooManyRows
	}
	return siteColumnOf(records), err
}

// findSitesInWorkbook wants the names on one visible sheet, since a row's number would not say which it is on.
func findSitesInWorkbook(data []byte) (siteColumn, error) {
	book, err := xlsx.Open(data)
	if err != nil {
		return siteColumn{}, err
	}
	var filled, headed []siteColumn
	var headedTabs []xlsx.Sheet
	for _, tab := range book.Sheets {
		if tab.Hidden {
			continue
		}
		rows, err := book.Rows(tab, maxRows)
		if err != nil {
			return siteColumn{}, fmt.Errorf("sheet %.40q: %w", tab.Name, err)
		}
		found := siteColumnOf(recordsOf(rows))
		if len(found.records) > 0 {
			filled = append(filled, found)
		}
		if found.head >= 0 {
			headed = append(headed, found)
			headedTabs = append(headedTabs, tab)
		}
	}
	switch {
	case len(headed) == 1:
		return headed[0], nil
	case len(headed) > 1:
		return siteColumn{}, fmt.Errorf("several sheets have a column of names (%s): hide all but one, or save that one as CSV", listSheets(headedTabs))
	case len(filled) == 1 && filled[0].isAlone():
		return filled[0], nil
	}
	return siteColumn{}, errNoSiteColumn
}

// siteHeadings lists what a column of names may be headed, the likeliest first, as headingKey spells it.
func siteHeadings() []string {
	headings := strings.Fields("site sites siteid sitename shop shops shopname store stores storename branch branches branchname name names location")
	// A shop's number serves where the sheet has no name.
	for _, place := range []string{"site", "shop", "store", "branch"} {
		headings = append(headings, place+"id", place+"code", place+"no", place+"number")
	}
	return headings
}

// siteColumnOf takes the widest row with such a heading, since a title may be one too. With none, it takes the first filled column.
func siteColumnOf(records []record) siteColumn {
	found := siteColumn{records: records, head: -1}
	if len(records) > 0 && len(records[0].cells) > 0 {
		found.column = records[0].filled()[0]
	}
	headings := siteHeadings()
	width := 0
	for i, rec := range records[:min(len(records), maxTitleRows)] {
		best := len(headings)
		column := -1
		for at, cell := range rec.cells {
			if rank := slices.Index(headings, headingKey(cell)); rank >= 0 && rank < best {
				best = rank
				column = at
			}
		}
		if column >= 0 && len(rec.filled()) > width {
			found.head = i
			found.column = column
			width = len(rec.filled())
		}
		if width > 1 {
			break // A site further down may be called "Shop".
		}
	}
	return found
}

// isAlone reports whether no other column is filled.
func (c siteColumn) isAlone() bool {
	return !slices.ContainsFunc(c.records, func(rec record) bool {
		return slices.ContainsFunc(rec.filled(), func(column int) bool { return column != c.column })
	})
}

// hasTitle reports whether a bare list's first row has an empty row under it, and the second has none.
func (c siteColumn) hasTitle() bool {
	return c.head < 0 && len(c.records) > 2 && c.records[1].afterGap && !c.records[2].afterGap
}

func (c siteColumn) rows() (rows []SiteRow) {
	isAlone := c.isAlone()
	firstRowOf := map[string]int{}
	for i, rec := range c.records {
		isHeader := c.head >= 0 && slices.Equal(rec.cells, c.records[c.head].cells)
		// In a single column, what looks like a title may be a site.
		if isHeader || (i < c.head && !isAlone) {
			continue
		}
		cell := plainText(rec.cell(c.column))
		name := siteNameOf(cell)
		row := SiteRow{Row: rec.line, Name: fmt.Sprintf("%.80s", cell), Reason: c.whyNoSite(i, name)}
		if first := firstRowOf[strings.ToLower(name)]; row.Reason == "" && first > 0 {
			row.Reason = fmt.Sprintf("row %d has the same name", first)
		}
		if row.Reason == "" {
			row.Name = name
			firstRowOf[strings.ToLower(name)] = rec.line
		}
		rows = append(rows, row)
	}
	return rows
}

// whyNoSite is empty for a record that names a site.
func (c siteColumn) whyNoSite(i int, name string) string {
	rec := c.records[i]
	switch nameErr := config.CheckSiteName(name); {
	case i < c.head:
		return "it is above the heading"
	case i == 0 && c.hasTitle():
		return "it is set apart like a title"
	case rec.hidden:
		return "the row is hidden"
	case rec.cell(c.column) == "" || rec.mark(c.column).Problem != "":
		return cmp.Or(rec.mark(c.column).Problem, "it has no name")
	case slices.Contains([]string{"total", "totals", "sum", "grand-total"}, strings.ToLower(name)):
		return "it is a total"
	case nameErr != nil:
		return "a site's name " + nameErr.Error()
	}
	return ""
}

// siteNameOf leaves a valid name as it is, and makes "cafe-nord" of "Café Nord". A name that would lose a letter stays invalid.
func siteNameOf(cell string) string {
	isOdd := func(r rune) bool {
		isKept := isLetterOrDigit(r) && slug(string(r)) != ""
		return !isKept && !unicode.Is(unicode.Mn, r) && !strings.ContainsRune(" -–—_.,:#'’&/()", r)
	}
	if config.CheckSiteName(cell) == nil || strings.ContainsFunc(cell, isOdd) {
		return cell
	}
	return slug(strings.NewReplacer("'", "", "’", "").Replace(cell))
}
