package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"siterelay/relay"
	"siterelay/relay/escape"
)

func newRestoreCommand(c *cli) *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Replace a stopped gateway's state and history with a backup",
		Long: "Replace a stopped gateway's state and history with a backup. The old database is kept beside it.\n" +
			"Tokens are left alone, so a revoked one stays revoked.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := c.findDataDir()
			if err != nil {
				return err
			}
			kept, err := relay.Restore(dir, args[0])
			if errors.Is(err, relay.ErrInUse) {
				return fmt.Errorf("%w: stop it first", err)
			}
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Restored from", escape.Line(args[0]))
			if kept != "" {
				fmt.Fprintln(cmd.OutOrStdout(), "The database that it replaced is now", escape.Line(kept))
			}
			c.warnOfMissingConfig(cmd)
			return nil
		},
	}
}

// warnOfMissingConfig warns if the next start would remove the devices that were just restored.
func (c *cli) warnOfMissingConfig(cmd *cobra.Command) {
	const advice = "A backup holds no config, and a start removes the devices that were configured and no longer are. " +
		"Put siterelay.toml and conf.d back before you start the gateway."
	cfg, err := c.loadConfig()
	switch {
	case err != nil:
		cmd.PrintErrln(`Warning: the config cannot be used, and "siterelay config check" says why.`, advice)
	case len(cfg.Files) == 0:
		cmd.PrintErrln("Warning: there is no config file.", advice)
	case len(cfg.Devices) == 0 && cfg.Hub.NATS == "":
		cmd.PrintErrln("Warning: the config names no devices.", advice)
	}
}
