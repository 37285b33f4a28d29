package uptime

import (
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"siterelay/relay/escape"
)

// WriteCSV writes a row for each device, then one for each group. Times are whole seconds, which no locale misreads.
func (r Report) WriteCSV(w io.Writer) error {
	header := []string{"\ufefftype", "id", "name", "group", "from", "to", "uptime_percent"} // The mark tells Excel that this is UTF-8.
	for _, bucket := range Buckets() {
		header = append(header, string(bucket)+"_seconds")
	}
	if r.HasSites() {
		header = append(header, "site")
	}
	rows := [][]string{header}
	add := func(kind, id, name, group, site string, t Totals) {
		row := []string{kind, escape.Cell(id), escape.Cell(name), escape.Cell(group), stamp(r.From), stamp(r.To), t.Percent()}
		for _, bucket := range Buckets() {
			row = append(row, strconv.FormatInt((t.MS[bucket]+500)/1000, 10))
		}
		if r.HasSites() {
			row = append(row, site)
		}
		rows = append(rows, row)
	}
	for _, d := range r.Devices {
		add("device", d.ID, d.Name, d.Group, d.Site, d.Totals)
	}
	for _, g := range r.Groups {
		add("group", "", "", g.Group, g.Site, g.Totals)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// Percent is the uptime to two decimals, or "" if there is none. Only a period with no downtime gets 100.
func (t Totals) Percent() string {
	if t.Uptime == nil {
		return ""
	}
	percent := *t.Uptime * 100
	if t.MS[Offline] > 0 {
		percent = min(percent, 99.99)
	}
	return strconv.FormatFloat(percent, 'f', 2, 64)
}

func stamp(ms int64) string { return time.UnixMilli(ms).UTC().Format(time.RFC3339) }
