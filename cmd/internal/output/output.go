// Package output prints tables and JSON for a terminal. Text from devices and people stays text: it cannot move the
// cursor, start a line or reverse what follows.
package output

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"siterelay/relay/escape"
)

// JSONWriter takes encoded JSON, a whole value to a write, and escapes what a terminal would obey.
type JSONWriter struct{ io.Writer }

func (w JSONWriter) Write(encoded []byte) (int, error) {
	if _, err := w.Writer.Write(escape.JSON(encoded)); err != nil {
		return 0, err
	}
	return len(encoded), nil
}

// JSON prints one value, indented.
func JSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(JSONWriter{w})
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Table aligns rows under a header.
func Table(w io.Writer, header []string, rows [][]string) error {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = escape.Line(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	table.Flush()
	for line := range strings.Lines(aligned.String()) {
		if _, err := fmt.Fprintln(w, strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}

// Lines escapes each line of a text, and joins them with separator.
func Lines(text, separator string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = escape.Line(line)
	}
	return strings.Join(lines, separator)
}
