package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/output"
)

func newReloadCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "reload",
		Short: "Have the running gateway read its config again",
		Long: "Have the running gateway read its config again. Dashboards stay connected, and unchanged devices are left alone.\n" +
			"If the config has a mistake, the gateway keeps the old one and this exits 1.",
		Args: cobra.NoArgs,
	}
	asJSON := addJSONFlag(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		var result app.Reloaded
		if err := c.gateway().Post(cmd.Context(), "/v1/reload", nil, &result); err != nil {
			return err
		}
		if *asJSON {
			return output.JSON(cmd.OutOrStdout(), result)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Reloaded. Configured devices: %d.\n", result.Devices)
		if len(result.NeedRestart) > 0 {
			fmt.Fprintf(cmd.OutOrStdout(), "These changes need a restart: %s.\n", strings.Join(result.NeedRestart, ", "))
		}
		return nil
	}
	return command
}
