package inventory

import (
	"encoding/csv"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"siterelay/config/edit"
	"siterelay/relay/escape"
)

// Export writes CSV that imports back unchanged. It leaves secrets out, and lists the devices that had one.
func (inv *Inventory) Export(w io.Writer) (withSecrets []string, err error) {
	keys := edit.DeviceKeys()
	rows := [][]string{append(slices.Clone(keys), "options")}
	rows[0][0] = "\ufeff" + rows[0][0] // tells Excel that this is UTF-8
	for _, d := range inv.Devices {
		var row []string
		for _, key := range keys {
			row = append(row, d[key])
		}
		options := url.Values{}
		for name, value := range d.Options() {
			if value != "" {
				options.Set(name, value)
			}
		}
		public := PublicURL(d["url"])
		if dropSecrets(d["url"], options) || public != d["url"] {
			withSecrets = append(withSecrets, d["id"])
		}
		row[slices.Index(keys, "url")] = public
		row = append(row, OptionsCell(options))
		for i := range row {
			row[i] = guard(escape.Line(tidy(row[i])))
		}
		rows = append(rows, row)
	}
	return withSecrets, csv.NewWriter(w).WriteAll(rows)
}

// PublicURL is a device's URL without the secrets in its query.
func PublicURL(deviceURL string) string {
	address, query, _ := strings.Cut(deviceURL, "?")
	options, err := url.ParseQuery(query)
	if !dropSecrets(address, options) && err == nil {
		return deviceURL
	}
	return strings.TrimSuffix(address+"?"+encodeQuery(options), "?")
}

func dropSecrets(deviceURL string, options url.Values) (dropped bool) {
	for name := range options {
		if _, secret := secretOption(deviceURL, name); secret {
			delete(options, name)
			dropped = true
		}
	}
	return dropped
}

// OptionsCell writes options as a Row takes them.
func OptionsCell(options url.Values) string {
	return strings.ReplaceAll(encodeQuery(options), "+", "%20")
}

func encodeQuery(options url.Values) string {
	return strings.NewReplacer("%2F", "/", "%3A", ":").Replace(options.Encode())
}

// A formula may also start after a semicolon, where a spreadsheet in much of Europe splits the row.
var (
	formula        = regexp.MustCompile(`(^|;)('*[ "]*[-=+@＝＋－＠])`)
	guardedFormula = regexp.MustCompile(`(^|;)'('*[ "]*[-=+@＝＋－＠])`)
)

// guard keeps a cell from being a formula, in a way that unguard undoes exactly.
func guard(cell string) string { return formula.ReplaceAllString(cell, "$1'$2") }

func unguard(cell string) string { return guardedFormula.ReplaceAllString(cell, "$1$2") }
