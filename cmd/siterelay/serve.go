package main

import (
	"context"

	"github.com/spf13/cobra"

	"siterelay/cmd/internal/app"
	"siterelay/cmd/internal/service"
)

func newServeCommand(c *cli) *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: "Run the gateway. It needs no config file: devices may register by reporting.\n" +
			"SIGHUP or \"siterelay reload\" reloads the config, and SIGTERM or Ctrl-C stops it.",
		Args: cobra.NoArgs,
	}
	c.addListenFlags(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		return service.Run(cmd.Context(), c.logPath("gateway.log"), func(ctx context.Context, ready service.Ready) error {
			options := app.Options{Role: app.Gateway{}, LoadConfig: c.loadConfig, Version: version()}
			if ready != nil {
				options.OnReady = func() { ready(nil) }
			}
			return app.Serve(ctx, options)
		})
	}
	return command
}
