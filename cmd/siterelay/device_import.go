package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/inventory"
	"siterelay/devices"
)

func newDeviceImportCommand(app *app) *cobra.Command {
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
	asJSON := jsonFlag(command)
	command.RunE = func(cmd *cobra.Command, args []string) error {
		sheet, err := readSheet(cmd.InOrStdin(), args[0])
		if err != nil {
			return err
		}
		result := importResult{DryRun: *dryRun, IgnoredColumns: append([]string{}, sheet.Ignored...)}
		if result.Rows, err = app.place(cmd, sheet.Rows, *dryRun); err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), result)
		} else {
			err = result.print(cmd.OutOrStdout())
		}
		if left := result.count(inventory.NotPlaced); left > 0 {
			return fmt.Errorf("%d of %d rows could not be placed: mend them, and import the whole file again", left, len(result.Rows))
		}
		return err
	}
	return command
}

func readSheet(input io.Reader, path string) (inventory.Sheet, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return inventory.Sheet{}, err
		}
		defer file.Close()
		input = file
	}
	sheet, err := inventory.ReadSheet(input)
	if err == nil && len(sheet.Rows) == 0 {
		err = errors.New("there are no rows under the header")
	}
	if err != nil {
		return sheet, fmt.Errorf("%s: %w", path, err)
	}
	return sheet, nil
}

func (a *app) place(cmd *cobra.Command, rows []inventory.Row, dryRun bool) (outcomes []inventory.Outcome, err error) {
	if dryRun {
		inv, err := a.openInventory()
		if err != nil {
			return nil, err
		}
		return inv.Place(rows)
	}
	err = a.changeDevices(cmd, func(inv *inventory.Inventory) (bool, error) {
		outcomes, err = inv.Place(rows)
		return slices.ContainsFunc(outcomes, func(o inventory.Outcome) bool {
			return o.Result == inventory.Added || o.Result == inventory.Updated
		}), err
	})
	return outcomes, err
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
	var rows [][]string
	var left strings.Builder
	for _, o := range r.Rows {
		if o.Result == inventory.NotPlaced {
			fmt.Fprintf(&left, "  line %d%s: %s\n", o.Line, plain(strings.TrimRight(fmt.Sprintf(", %.60s", cmp.Or(o.Name, o.ID, o.Group)), ", ")), plain(o.Note))
		} else {
			rows = append(rows, []string{strconv.Itoa(o.Line), o.Result, o.ID, o.URL, remarks(o)})
		}
	}
	if rows != nil {
		if err := printTable(w, []string{"LINE", "RESULT", "DEVICE", "URL", "NOTE"}, rows); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	if left.Len() > 0 {
		fmt.Fprintf(w, "Not placed:\n%s\n", &left)
	}
	if len(r.IgnoredColumns) > 0 {
		fmt.Fprintf(w, "Columns not used: %s.\n", plain(strings.Join(r.IgnoredColumns, ", ")))
	}
	_, err := fmt.Fprintf(w, "%d added, %d updated, %d unchanged, %d not placed.\n",
		r.count(inventory.Added), r.count(inventory.Updated), r.count(inventory.Unchanged), r.count(inventory.NotPlaced))
	if r.DryRun {
		fmt.Fprintln(w, "This was a dry run: nothing is saved.")
	}
	return err
}

func remarks(o inventory.Outcome) string {
	if len(o.Changed) == 0 {
		return o.Note
	}
	return strings.TrimSuffix("new "+strings.Join(o.Changed, ", ")+"; "+o.Note, "; ")
}

func newDeviceAddCommand(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "add ID URL|IP",
		Short: "Add one device, or change it",
		Long:  "Add one device. With an IP address in place of a URL, --model picks the driver as an import does.",
		Example: "  siterelay device add till-1-printer escpos://192.0.2.7 --name 'Till 1 receipts' --group 'Stall 4'\n" +
			"  siterelay device add labels 192.0.2.8 --model 'Zebra ZD421'\n" +
			"  siterelay device add pickup-scanner push: --kind scanner --silence 90s",
		Args: cobra.ExactArgs(2),
	}
	cells := map[string]*string{}
	for key, usage := range map[string]string{
		"name": "what dashboards call it", "group": "its stall or area", "kind": "terminal, printer, scanner or other",
		"model": "its maker and model", "mac": "its hardware address", "depends_on": "`ID` of the switch or till that it needs",
		"interval": "`DURATION` between probes", "timeout": "`DURATION` that a probe may take",
		"failures": "`NUMBER` of unanswered probes before offline", "silence": "`DURATION` without a report before offline",
	} {
		cells[key] = command.Flags().String(strings.ReplaceAll(key, "_", "-"), "", usage)
	}
	options := command.Flags().StringArray("option", nil, "a driver's option as `KEY=VALUE`, KEY_file=PATH or KEY_env=NAME; repeatable")
	update := command.Flags().Bool("update", false, "change the device if the id is taken")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		row := inventory.Row{Cells: map[string]string{"id": args[0], "address": args[1], "options": optionsCell(*options)}}
		for key, value := range cells {
			row.Cells[key] = strings.TrimSpace(*value)
		}
		if !devices.ValidID(args[0]) {
			return usagef("the id must be %s", devices.IDRule)
		}
		if kind := devices.Kind(strings.ToLower(*cells["kind"])); kind != "" && !slices.Contains(devices.Kinds(), kind) {
			return usagef("--kind must be terminal, printer, scanner or other")
		}
		var o inventory.Outcome
		err := app.changeDevices(cmd, func(inv *inventory.Inventory) (bool, error) {
			outcomes, err := inv.Place([]inventory.Row{row})
			if err != nil {
				return false, err
			}
			switch o = outcomes[0]; {
			case o.Result == inventory.NotPlaced:
				return false, errors.New(o.Note)
			case o.Result == inventory.Updated && !*update:
				return false, fmt.Errorf("there is already a device %s: to change its %s, add --update", o.ID, strings.Join(o.Changed, ", "))
			}
			return o.Result != inventory.Unchanged, nil
		})
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), plain(strings.TrimSuffix(fmt.Sprintf("%s %s: %s; %s", o.Result, o.ID, o.URL, remarks(o)), "; ")))
		}
		return err
	}
	return command
}

// optionsCell makes a path absolute, since it is typed from here and read from the config's folder.
func optionsCell(pairs []string) string {
	options := url.Values{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		if path, err := filepath.Abs(value); err == nil && value != "" && strings.HasSuffix(key, "_file") {
			value = path
		}
		options.Add(key, value)
	}
	return options.Encode()
}
