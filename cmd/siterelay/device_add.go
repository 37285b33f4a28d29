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
)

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
		row := inventory.Row{Typed: true, Cells: map[string]string{"id": args[0], "address": args[1], "options": optionsCell(*options)}}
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
		err := app.changeDevices(cmd, func(inv *inventory.Inventory) error {
			switch o = inv.Place([]inventory.Row{row})[0]; {
			case o.Result == inventory.NotPlaced:
				return errors.New(o.Note)
			case o.Result == inventory.Updated && !*update:
				return fmt.Errorf("there is already a device %s: to change its %s, add --update", o.ID, strings.Join(o.Changed, ", "))
			}
			return nil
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
		if path, err := filepath.Abs(value); err == nil && value != "" && strings.HasSuffix(strings.ToLower(strings.TrimSpace(key)), "_file") {
			value = path
		}
		options.Add(key, value)
	}
	return inventory.OptionsCell(options)
}
