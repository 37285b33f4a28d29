package main

import (
	"strings"

	"github.com/spf13/cobra"
)

func newDeviceExportCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:     "export",
		Short:   "Print the configured devices as CSV, without secrets",
		Example: "  siterelay device export > devices.csv",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			inv, err := c.openInventory()
			if err != nil {
				return err
			}
			withSecrets, err := inv.Export(cmd.OutOrStdout())
			if len(withSecrets) > 0 {
				cmd.PrintErrf("Secrets are left out of: %s. An import here keeps them.\n", strings.Join(withSecrets, ", "))
			}
			return err
		},
	}
}
