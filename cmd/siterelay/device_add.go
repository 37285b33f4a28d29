package main

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/inventory"
	"siterelay/devices"
	"siterelay/relay/escape"
)

func newDeviceAddCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "add ID URL|IP",
		Short: "Add one device, or change it",
		Long:  "Add one device. With an IP address in place of a URL, --model picks the driver as an import does.",
		Example: "  siterelay device add till-1-printer escpos://192.0.2.7 --name 'Till 1 receipts' --group 'Stall 4'\n" +
			"  siterelay device add labels 192.0.2.8 --model 'Zebra ZD421'\n" +
			"  siterelay device add pickup-scanner push: --kind scanner --silence 90s",
		Args: cobra.ExactArgs(2),
	}
	// Each flag is a cell of a sheet's row, by its column.
	cells := map[string]*string{}
	for column, usage := range map[string]string{
		"name":       "what dashboards call it",
		"group":      "its stall or area",
		"kind":       "terminal, printer, scanner or other",
		"model":      "its maker and model",
		"mac":        "its hardware address",
		"depends_on": "`ID` of the switch or till that it needs",
		"interval":   "`DURATION` between probes",
		"timeout":    "`DURATION` that a probe may take",
		"failures":   "`NUMBER` of unanswered probes before offline",
		"silence":    "`DURATION` without a report before offline",
	} {
		cells[column] = command.Flags().String(strings.ReplaceAll(column, "_", "-"), "", usage)
	}
	options := addOptionFlag(command)
	update := command.Flags().Bool("update", false, "change the device if the id is taken")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if !devices.ValidID(args[0]) {
			return usagef("the id must be %s", devices.IDRule)
		}
		if kind := devices.Kind(strings.ToLower(*cells["kind"])); kind != "" && !slices.Contains(devices.Kinds(), kind) {
			return usagef("--kind must be terminal, printer, scanner or other")
		}
		row := inventory.Row{FromCommandLine: true, Cells: map[string]string{"id": args[0], "address": args[1], "options": optionsCell(*options)}}
		for column, value := range cells {
			row.Cells[column] = strings.TrimSpace(*value)
		}
		return c.addDevice(cmd, row, *update)
	}
	return command
}

func addOptionFlag(command *cobra.Command) *[]string {
	return command.Flags().StringArray("option", nil, "a driver's option as `KEY=VALUE`, KEY_file=PATH or KEY_env=NAME; repeatable")
}

func (c *cli) addDevice(cmd *cobra.Command, row inventory.Row, mayUpdate bool) error {
	var outcome inventory.Outcome
	err := c.changeDevices(cmd, func(inv *inventory.Inventory) error {
		outcome = inv.Place([]inventory.Row{row})[0]
		switch {
		case outcome.Result == inventory.NotPlaced:
			return errors.New(outcome.Note)
		case outcome.Result == inventory.Updated && !mayUpdate:
			return fmt.Errorf("there is already a device %s: to change its %s, add --update", outcome.ID, strings.Join(outcome.Changed, ", "))
		}
		return nil
	})
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("%s %s: %s", outcome.Result, outcome.ID, outcome.URL)
	_, err = fmt.Fprintln(cmd.OutOrStdout(), escape.Line(joinNonEmpty("; ", summary, outcomeRemarks(outcome))))
	return err
}

// optionsCell makes each KEY_file absolute, since the config would read a relative path from its own folder.
func optionsCell(pairs []string) string {
	options := url.Values{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		namesFile := value != "" && strings.HasSuffix(strings.ToLower(strings.TrimSpace(key)), "_file")
		if path, err := filepath.Abs(value); namesFile && err == nil {
			value = path
		}
		options.Add(key, value)
	}
	return inventory.OptionsCell(options)
}
