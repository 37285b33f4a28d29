package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"siterelay/relay"
	"siterelay/relay/escape"
)

func newBackupCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy state and history to a file, also while serving",
		Long:  "Copy state and history to a file, also while serving. Tokens, the config and certificates are not in it.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := c.findDataDir()
			if err != nil {
				return err
			}
			if err := relay.Backup(dir, args[0]); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Backed up to", escape.Line(args[0]))
			return nil
		},
	}
}
