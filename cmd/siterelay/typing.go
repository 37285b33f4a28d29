package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/local"
	"siterelay/relay/escape"
)

func newTypingCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "typing on|off|default",
		Short: "Switch typing hints on or off",
		Long: "Switch typing hints on or off. It takes effect at once, survives a restart and overrides the config,\n" +
			"until \"default\" hands the choice back to the config. Status is never affected.",
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{"on", "off", "default"},
	}
	command.RunE = func(cmd *cobra.Command, args []string) error {
		var enabled *bool
		outcome := "as the config says"
		if args[0] != "default" {
			enabled = new(args[0] == "on")
			outcome = args[0]
		}
		err := c.gateway().Post(cmd.Context(), "/v1/typing", app.TypingSwitch{Enabled: enabled}, nil)
		if errors.Is(err, local.ErrNotRunning) {
			return c.switchTypingWhileStopped(cmd, enabled)
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Typing hints are %s.\n", outcome)
		return nil
	}
	return command
}

// switchTypingWhileStopped names the folder, since a wrong one would leave the real gateway as it is.
func (c *cli) switchTypingWhileStopped(cmd *cobra.Command, enabled *bool) error {
	dir, err := c.findDataDir()
	if err != nil {
		return err
	}
	if err := app.WriteTypingSwitch(dir, enabled); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "No gateway is running on %s. This takes effect when one starts there.\n", escape.Line(dir))
	return nil
}
