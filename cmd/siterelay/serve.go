package main

import (
	"github.com/spf13/cobra"

	"siterelay/cmd/internal/app"
)

func newServeCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: "Run the gateway. It needs no config file: devices may register by reporting.\n" +
			"SIGHUP reloads the config, and SIGTERM stops it.",
		Args: cobra.NoArgs,
	}
	c.addListenFlags(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		gateway, err := app.New(app.Options{Role: app.Gateway{}, LoadConfig: c.loadConfig, Version: version()})
		if err != nil {
			return err
		}
		return gateway.Run(cmd.Context())
	}
	return command
}
