package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"siterelay/relay/escape"
)

// plain makes text safe for a terminal: it cannot move the cursor, start a line or reverse what follows.
func plain(text string) string { return escape.Line(text) }

// plainJSON takes encoded JSON, a whole value to a write, and escapes what a terminal would obey.
type plainJSON struct{ io.Writer }

func (w plainJSON) Write(encoded []byte) (int, error) {
	if _, err := w.Writer.Write(escape.JSON(encoded)); err != nil {
		return 0, err
	}
	return len(encoded), nil
}

// jsonFlag adds --json to a command that reads.
func jsonFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "print JSON")
}

func printJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(plainJSON{w})
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

// printTable aligns rows under a header. Every cell is made plain.
func printTable(w io.Writer, header []string, rows [][]string) error {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = plain(cell)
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
