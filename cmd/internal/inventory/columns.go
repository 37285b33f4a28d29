package inventory

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// headings gives, by our name for a column, what people call it: slugs without hyphens, separated by spaces.
// Where a sheet has two of them, the earlier here wins.
func headings() map[string]string {
	return map[string]string{
		"id":         "id deviceid",
		"name":       "name devicename printername device label gerat geratename bezeichnung nom nombre naam description", //nolint:misspell // German
		"group":      "group stall stallname stallno stallnumber stand gruppe groupe location area standort room till lane",
		"maker":      "make maker manufacturer brand hersteller marque marca",
		"model":      "model makemodel makeandmodel devicemodel printermodel modelname modelno modelnumber modell modele modelo",
		"kind":       "kind devicetype type typ category",
		"address":    "ip ipaddress ipaddr ipv4 ipv4address staticip deviceip ipadresse adresseip ipadres direccionip host hostname address",
		"mac":        "mac macaddress macaddr macid macadresse adressemac macadres direccionmac hardwareaddress",
		"driver":     "driver",
		"url":        "url",
		"options":    "options",
		"depends_on": "dependson",
		"interval":   "interval",
		"timeout":    "timeout",
		"failures":   "failures",
		"silence":    "silence",
	}
}

// header is the row that names the columns.
type header struct {
	record
	separator rune
	// columns gives the position of each known column, by our name for it.
	columns map[string]int
	// duplicate is a known heading that stands on two columns, or "".
	duplicate string
}

var inParentheses = regexp.MustCompile(`\(.*\)`)

func parseHeader(rec record, separator rune) header {
	var names []string
	for _, cell := range rec.cells {
		names = append(names, strings.ReplaceAll(slug(inParentheses.ReplaceAllString(cell, "")), "-", ""))
	}
	h := header{record: rec, separator: separator, columns: map[string]int{}}
	for column, known := range headings() {
		for heading := range strings.FieldsSeq(known) {
			i := slices.Index(names, heading)
			if i < 0 {
				continue
			}
			h.columns[column] = i
			if slices.Contains(names[i+1:], heading) {
				h.duplicate = rec.cells[i]
			}
			break
		}
	}
	return h
}

func (h header) hasAddressOrURL() bool {
	_, hasAddress := h.columns["address"]
	_, hasURL := h.columns["url"]
	return hasAddress || hasURL
}

func (h header) unusedHeadings() []string {
	cells := slices.Clone(h.cells)
	for _, i := range h.columns {
		cells[i] = ""
	}
	return slices.DeleteFunc(cells, func(cell string) bool { return cell == "" })
}

// placeholder is how people write an empty cell.
var placeholder = regexp.MustCompile(`(?i)^([-–—?]+|#?n/?a|none|null|tbd|tbc|unknown)$`)

func (h header) row(rec record) Row {
	row := Row{Line: rec.line, Cells: map[string]string{}}
	if len(rec.cells) > len(h.cells) {
		row.err = errors.New("it has more cells than the header: give every column a heading, and put a cell that holds the separator in quotation marks")
	}
	for column, i := range h.columns {
		if i >= len(rec.cells) || rec.cells[i] == "" {
			continue
		}
		isFreeText := slices.Contains([]string{"id", "name", "group", "depends_on"}, column)
		if isFreeText || !placeholder.MatchString(rec.cells[i]) {
			row.Cells[column] = rec.cells[i]
		}
	}
	return row
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// slug turns "Café Süd 2" into "cafe-sud-2".
func slug(text string) string {
	withoutAccents := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(strings.ToLower(text)))
	return strings.Trim(notInSlug.ReplaceAllString(strings.ReplaceAll(withoutAccents, "ß", "ss"), "-"), "-")
}
