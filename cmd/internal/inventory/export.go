package inventory

import (
	"encoding/csv"
	"io"
	"net/url"
	"strings"

	"siterelay/config/edit"
	"siterelay/relay/escape"
)

// Export writes CSV that imports back unchanged. It leaves secrets out, and lists the devices that had one.
func (inv *Inventory) Export(w io.Writer) (withSecrets []string, err error) {
	header := append(edit.DeviceKeys(), "options")
	header[0] = byteOrderMark + header[0] // It tells Excel that this is UTF-8.
	rows := [][]string{header}
	for _, d := range inv.Devices {
		row, hadSecret := exportRow(d)
		rows = append(rows, row)
		if hadSecret {
			withSecrets = append(withSecrets, d["id"])
		}
	}
	return withSecrets, csv.NewWriter(w).WriteAll(rows)
}

func exportRow(d edit.Device) (row []string, hadSecret bool) {
	options := url.Values{}
	for name, value := range d.Options() {
		if value != "" {
			options.Set(name, value)
		}
	}
	publicOptions := withoutSecrets(d["url"], options)
	publicURL := PublicURL(d["url"])
	for _, key := range edit.DeviceKeys() {
		if key == "url" {
			row = append(row, publicURL)
		} else {
			row = append(row, d[key])
		}
	}
	row = append(row, OptionsCell(publicOptions))
	for i, cell := range row {
		row[i] = escape.Cell(cleanCell(cell))
	}
	return row, publicURL != d["url"] || len(publicOptions) != len(options)
}

// OptionsCell writes options as a Row takes them.
func OptionsCell(options url.Values) string {
	return strings.ReplaceAll(encodeQuery(options), "+", "%20")
}
