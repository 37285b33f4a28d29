package inventory

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// headings gives what people call each column, as slugs without hyphens. Of two in one sheet, the earlier here wins.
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

type header struct {
	record
	separator rune
	index     map[string]int
	// twice is a heading that we need and that stands on two columns.
	twice string
}

var aside = regexp.MustCompile(`\(.*\)`)

func readHeader(rec record, separator rune) header {
	h := header{record: rec, separator: separator, index: map[string]int{}}
	var names []string
	for _, cell := range rec.cells {
		names = append(names, strings.ReplaceAll(slug(aside.ReplaceAllString(cell, "")), "-", ""))
	}
	for column, known := range headings() {
		for heading := range strings.FieldsSeq(known) {
			if i := slices.Index(names, heading); i >= 0 {
				if h.index[column] = i; slices.Contains(names[i+1:], heading) {
					h.twice = rec.cells[i]
				}
				break
			}
		}
	}
	return h
}

// locates reports whether rows under this header can say where a device is.
func (h header) locates() bool {
	_, address := h.index["address"]
	_, url := h.index["url"]
	return address || url
}

func (h header) ignored() []string {
	cells := slices.Clone(h.cells)
	for _, i := range h.index {
		cells[i] = ""
	}
	return slices.DeleteFunc(cells, func(cell string) bool { return cell == "" })
}

// nothing is how people write an empty cell.
var nothing = regexp.MustCompile(`(?i)^([-–—?]+|#?n/?a|none|null|tbd|tbc|unknown)$`)

func (h header) row(rec record) Row {
	row := Row{Line: rec.line, Cells: map[string]string{}}
	if len(rec.cells) > len(h.cells) {
		row.fault = errors.New("it has more cells than the header: give every column a heading, and put a cell that holds the separator in quotation marks")
	}
	for column, i := range h.index {
		anyText := slices.Contains([]string{"id", "name", "group", "depends_on"}, column)
		if i < len(rec.cells) && rec.cells[i] != "" && (anyText || !nothing.MatchString(rec.cells[i])) {
			row.Cells[column] = rec.cells[i]
		}
	}
	return row
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// slug turns "Café Süd 2" into "cafe-sud-2".
func slug(text string) string {
	bare := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(strings.ToLower(text)))
	return strings.Trim(notInSlug.ReplaceAllString(strings.ReplaceAll(bare, "ß", "ss"), "-"), "-")
}
