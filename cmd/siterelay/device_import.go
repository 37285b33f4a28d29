package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/inventory"
	"siterelay/cmd/internal/output"
	"siterelay/relay/escape"
)

func newDeviceImportCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Add and update devices from a spreadsheet's CSV",
		Long: "Add and update devices from CSV with columns such as name, stall, model, IP and MAC. FILE may be \"-\".\n" +
			"The model picks the driver where that is certain; any other device is only pinged, unless a driver column says more.\n" +
			"Importing again updates, and never removes a device or empties a setting. No device is contacted.\n" +
			"If a row cannot be placed, the others still are, and the exit code is 1.",
		Example: "  siterelay device import devices.csv --dry-run",
		Args:    cobra.ExactArgs(1),
	}
	dryRun := command.Flags().Bool("dry-run", false, "show what would change, and change nothing")
	encoding := command.Flags().String("encoding", "", "`NAME` of the file's encoding if it is not UTF-8, such as windows-1251")
	asJSON := addJSONFlag(command)
	command.RunE = func(cmd *cobra.Command, args []string) error {
		mayAsk := !*asJSON && args[0] != "-" && isTerminal(cmd.InOrStdin())
		sheet, err := readSheet(cmd, args[0], *encoding, mayAsk)
		if err != nil {
			return err
		}
		result := importResult{DryRun: *dryRun, IgnoredColumns: append([]string{}, sheet.Ignored...)}
		placeRows := func(inv *inventory.Inventory) error {
			result.Rows = inv.Place(sheet.Rows)
			return nil
		}
		if *dryRun {
			err = c.previewDevices(cmd, placeRows)
		} else {
			err = c.changeDevices(cmd, placeRows)
		}
		if err != nil {
			return err
		}
		if *asJSON {
			err = output.JSON(cmd.OutOrStdout(), result)
		} else {
			err = result.print(cmd.OutOrStdout())
		}
		if notPlaced := result.count(inventory.NotPlaced); notPlaced > 0 {
			return fmt.Errorf("%d of %d rows could not be placed: mend them, and import the whole file again", notPlaced, len(result.Rows))
		}
		return err
	}
	return command
}

type importResult struct {
	DryRun         bool                `json:"dry_run"`
	Rows           []inventory.Outcome `json:"rows"`
	IgnoredColumns []string            `json:"ignored_columns"`
}

func (r importResult) count(result string) (n int) {
	for _, o := range r.Rows {
		if o.Result == result {
			n++
		}
	}
	return n
}

func (r importResult) print(w io.Writer) error {
	if err := r.printPlaced(w); err != nil {
		return err
	}
	r.printChanges(w)
	r.printNotPlaced(w)
	if len(r.IgnoredColumns) > 0 {
		fmt.Fprintf(w, "Columns not used: %s.\n", escape.Line(strings.Join(r.IgnoredColumns, ", ")))
	}
	_, err := fmt.Fprintf(w, "%d added, %d updated, %d unchanged, %d not placed.\n",
		r.count(inventory.Added), r.count(inventory.Updated), r.count(inventory.Unchanged), r.count(inventory.NotPlaced))
	if r.DryRun {
		fmt.Fprintln(w, "This was a dry run: nothing is saved.")
	}
	return err
}

func (r importResult) printPlaced(w io.Writer) error {
	var rows [][]string
	for _, o := range r.Rows {
		if o.Result != inventory.NotPlaced {
			rows = append(rows, []string{strconv.Itoa(o.Line), o.Result, o.ID, o.URL, outcomeRemarks(o)})
		}
	}
	if rows == nil {
		return nil
	}
	if err := output.Table(w, []string{"LINE", "RESULT", "DEVICE", "URL", "NOTE"}, rows); err != nil {
		return err
	}
	fmt.Fprintln(w)
	return nil
}

func (r importResult) printNotPlaced(w io.Writer) {
	var lines []string
	for _, o := range r.Rows {
		if o.Result == inventory.NotPlaced {
			label := strings.TrimRight(fmt.Sprintf("%.60s", cmp.Or(o.Name, o.ID, o.Group)), ", ")
			where := joinNonEmpty(", ", fmt.Sprint("line ", o.Line), label)
			lines = append(lines, "  "+escape.Line(where)+": "+escape.Line(o.Note))
		}
	}
	if lines != nil {
		fmt.Fprintf(w, "Not placed:\n%s\n\n", strings.Join(lines, "\n"))
	}
}

// printChanges lists every value that is set, under the file that it goes to.
func (r importResult) printChanges(w io.Writer) {
	lines := map[string][]string{}
	for _, o := range r.Rows {
		var changes []string
		for _, change := range o.Changes {
			changes = append(changes, change.String())
		}
		if changes != nil {
			lines[o.File] = append(lines[o.File], "  "+o.ID+": "+escape.Line(strings.Join(changes, ", ")))
		}
	}
	for _, file := range slices.Sorted(maps.Keys(lines)) {
		fmt.Fprintf(w, "In %s:\n%s\n\n", escape.Line(file), strings.Join(lines[file], "\n"))
	}
}

func outcomeRemarks(o inventory.Outcome) string {
	if len(o.Changed) == 0 {
		return o.Note
	}
	return joinNonEmpty("; ", "new "+strings.Join(o.Changed, ", "), o.Note)
}
