package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/output"
	"siterelay/relay/escape"
)

func newConfigCommand(c *cli) *cobra.Command {
	command := &cobra.Command{Use: "config", Short: "Check the config, or take over what a hub set"}
	command.AddCommand(newConfigCheckCommand(c), newConfigAdoptCommand(c))
	return command
}

func newConfigCheckCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "check",
		Short: "Check the config, and list every mistake",
		Long: "Check the config file, conf.d, SITERELAY_* variables and what a hub or the dashboard set, as serve would read them.\n" +
			"No device is contacted. With --json, print every setting in effect, with secrets hidden.",
		Args: cobra.NoArgs,
	}
	asJSON := addJSONFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := c.loadConfig()
		if err != nil {
			return err
		}
		if err := cfg.CheckCapacity(); err != nil {
			return err
		}
		for _, warning := range cfg.Warnings() {
			cmd.PrintErrln("warning:", warning)
		}
		for _, group := range cfg.UnusedGroups() {
			cmd.PrintErrf("warning: no [[device]] is in the group %q, which the config names\n", group)
		}
		if *asJSON {
			return output.JSON(cmd.OutOrStdout(), cfg)
		}
		source := "no config file, so the defaults apply"
		read := slices.Clone(cfg.Files)
		for _, doc := range cfg.HubDocuments() {
			read = append(read, doc.Path)
		}
		if managed := cfg.ManagedDocument(); managed.Text != "" {
			read = append(read, managed.Path)
		}
		if len(read) > 0 {
			source = escape.Line(strings.Join(read, ", "))
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "ok: %s\nsite %s; devices: %d, alerts: %d, webhooks: %d, tokens: %d\n",
			source, cfg.Site, len(cfg.Devices), len(cfg.Alerts), len(cfg.Webhooks), len(cfg.Tokens))
		if err == nil && cfg.OIDC.Issuer != "" {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "company sign-in at %s; grants: %d\n", escape.Line(cfg.OIDC.Issuer), len(cfg.OIDC.Grants))
		}
		return err
	}
	return command
}

func newConfigAdoptCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "adopt",
		Short: "Make what a hub set this site's own, or drop it",
		Long: "What a hub set stays in force, read-only, after the site has left it or has stopped taking its config.\n" +
			"This moves it to the dashboard's settings, where it can be changed. A running gateway takes the change at once.",
		Args: cobra.NoArgs,
	}
	drop := command.Flags().Bool("drop", false, "remove it instead: its devices are no longer watched")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		adopted, err := app.AdoptHubLayer(cmd.Context(), c.sources(), !*drop, c.reloadIfRunning)
		if err != nil {
			return err
		}
		summary := fmt.Sprintf("What the hub set is now this site's own, under Settings in the dashboard. Entries: %d.", adopted)
		if *drop {
			summary = "What the hub set is removed."
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), summary)
		return err
	}
	return command
}
