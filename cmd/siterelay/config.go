package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/config"
)

func newConfigCommand(app *app) *cobra.Command {
	check := &cobra.Command{
		Use:   "check",
		Short: "Check the config, and list every mistake",
		Long: "Check the config file, conf.d and SITERELAY_* variables as serve would read them. No device is contacted.\n" +
			"With --json, print every setting in effect, with secrets hidden.",
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(check)
	check.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := app.load(cmd)
		if err != nil {
			return err
		}
		tight, err := cfg.Room()
		if err != nil {
			return err
		}
		for _, warning := range append(cfg.Warnings, tight) {
			if warning != "" {
				cmd.PrintErrln("warning:", warning)
			}
		}
		for _, group := range unusedGroups(cfg) {
			cmd.PrintErrf("warning: no [[device]] is in the group %q, which the config names\n", group)
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), cfg)
		}
		source := "no config file, so the defaults apply"
		if len(cfg.Files) > 0 {
			source = plain(strings.Join(cfg.Files, ", "))
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "ok: %s\nsite %s; devices: %d, alerts: %d, webhooks: %d, tokens: %d\n",
			source, cfg.Site, len(cfg.Devices), len(cfg.Alerts), len(cfg.Webhooks), len(cfg.Tokens))
		return err
	}
	command := &cobra.Command{Use: "config", Short: "Check the config"}
	command.AddCommand(check)
	return command
}

// unusedGroups finds likely slips. They are no error, since a hub's devices are in no config.
func unusedGroups(cfg *config.Config) []string {
	var named []string
	for _, group := range cfg.Groups {
		named = append(named, group.Name)
	}
	for _, alert := range cfg.Alerts {
		named = append(named, alert.Groups...)
	}
	slices.Sort(named)
	return slices.DeleteFunc(slices.Compact(named), func(name string) bool {
		return len(cfg.Devices) == 0 ||
			slices.ContainsFunc(cfg.Devices, func(d config.Device) bool { return strings.EqualFold(d.Group, name) })
	})
}
